"""The `berka` command: its options and help. Each command imports its work only when it runs, to start quickly."""

import atexit
import gc
import os
import sqlite3
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from orchestration.cli.terminal import note
from orchestration.errors import DataError, HomeError, UsageError
from orchestration.home import Home

app = typer.Typer(
    help="Turn a bank's extract into account segments, and say whether they are real.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

HomeOption = Annotated[Path | None, typer.Option("--home", help="The home. Default: $BERKA_HOME, else ./data.")]
AsOf = Annotated[str | None, typer.Option(metavar="YYYY-MM-DD", help="Cut the extract at this date.")]
HistoryFrom = Annotated[
    str,
    typer.Option(metavar="YYYY-MM-DD", help="Observe accounts from this day, with the balances that they carry in."),
]
Output = Annotated[Path, typer.Option("--output", "-o", help="A .csv or .parquet file to write.")]
Scheduler = Annotated[str, typer.Option(metavar="ADDRESS", help="Share the work with this Dask scheduler's cluster.")]
Encoding = Annotated[str, typer.Option(help="The file's encoding, such as cp1250.")]
Decimal = Annotated[Literal[".", ","] | None, typer.Option(help="The decimal mark, where the numbers do not tell.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
ReleaseOption = Annotated[
    str | None, typer.Option("--release", metavar="ID", help="An earlier release's id or number.")
]


@app.callback(invoke_without_command=True)
def options(
    home: HomeOption = None, version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False
) -> None:
    if home:
        os.environ["BERKA_HOME"] = str(home)
    if version:
        from importlib import metadata

        print(metadata.version("berka-pipeline"))
        raise typer.Exit


@app.command()
def demo(
    home: Annotated[Path, typer.Option(help="A new folder, or an earlier demo's.")] = Path("berka-demo"),
) -> None:
    """Run everything on a generated extract, in a home of its own."""
    from orchestration.cli.running import demo

    demo(Home.locate(home))


@app.command()
def run(
    extract: Annotated[
        str | None, typer.Argument(help="A folder or zip. Default: every new extract in the landing area.")
    ] = None,
    as_of: AsOf = None,
    history_from: HistoryFrom = "",
    refit: Annotated[bool, typer.Option("--refit", help="Publish with a model fitted on this extract.")] = False,
    accept_changes: Annotated[
        bool, typer.Option("--accept-changes", help="Publish this extract although it differs much from the last.")
    ] = False,
    scheduler: Scheduler = "",
    home: HomeOption = None,
) -> None:
    """Build, check and publish an extract."""
    from orchestration.cli.running import run

    run(Home.locate(home), extract, as_of, history_from, scheduler, refit=refit, accept_changes=accept_changes)


@app.command()
def features(
    extract: Annotated[str, typer.Argument(help="A folder or zip.")],
    output: Output,
    as_of: AsOf = None,
    history_from: HistoryFrom = "",
    home: HomeOption = None,
) -> None:
    """Build and check the features, and write them to a file."""
    from orchestration.cli.running import features

    features(Home.locate(home), extract, as_of, history_from, output)


@app.command()
def ui(port: Annotated[int, typer.Option(min=1, max=65535)] = 3000, home: HomeOption = None) -> None:
    """Start the Dagster UI and daemon on 127.0.0.1."""
    from orchestration.cli.ui import serve

    serve(Home.locate(home), port)


@app.command()
def sql(
    query: Annotated[str, typer.Argument(help="A SELECT over the gold tables; SHOW TABLES lists them.")],
    form: Annotated[Literal["table", "csv", "json"], typer.Option("--format")] = "table",
    release: ReleaseOption = None,
    home: HomeOption = None,
) -> None:
    """Query a release, whoever else has it open."""
    from orchestration.cli.query import print_query

    print_query(Home.locate(home), release, query, form)


@app.command()
def explain(
    account: Annotated[str, typer.Argument(help="An account_id.")],
    release: ReleaseOption = None,
    as_json: AsJson = False,
    home: HomeOption = None,
) -> None:
    """Say why an account is in its segment."""
    from orchestration.cli.explain import explain

    explain(Home.locate(home), release, account, as_json)


@app.command()
def status(as_json: AsJson = False, home: HomeOption = None) -> None:
    """Show releases, the active model, verdict, drift and last failure."""
    from orchestration.cli.status import status

    status(Home.locate(home), as_json)


@app.command()
def export_sql(
    dialect: Annotated[
        str, typer.Option(help="duckdb, postgres, snowflake, bigquery, or another of sqlglot's.")
    ] = "duckdb",
    release: ReleaseOption = None,
    home: HomeOption = None,
) -> None:
    """Print the active model as one query over a table customer_behavior_features."""
    from orchestration.cli.export import export_sql

    export_sql(Home.locate(home), release, dialect)


@app.command()
def promote(scheduler: Scheduler = "", home: HomeOption = None) -> None:
    """Publish the current features with the candidate model."""
    from orchestration.cli.running import promote

    promote(Home.locate(home), scheduler)


@app.command()
def rollback(
    to: Annotated[str | None, typer.Option(metavar="RELEASE", help="An earlier release's id or number.")] = None,
    home: HomeOption = None,
) -> None:
    """Return to the previous release and its model."""
    from orchestration.cli.upkeep import rollback

    rollback(Home.locate(home), to)


@app.command()
def prune(
    keep: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Also remove all but N releases, with their history and run logs."),
    ] = None,
    home: HomeOption = None,
) -> None:
    """Remove the work databases, and with --keep old releases."""
    from orchestration.cli.upkeep import prune

    prune(Home.locate(home), keep)


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def dbt(
    context: typer.Context,
    extract: Annotated[str | None, typer.Option(help="A built extract's name. Default: the current one.")] = None,
    home: HomeOption = None,
) -> None:
    """Run dbt on the project and a built extract, as in `berka dbt docs generate`."""
    from orchestration.cli.dbt import run_dbt

    raise typer.Exit(run_dbt(Home.locate(home), extract, context.args))


@app.command()
def score(
    table: Annotated[Path, typer.Argument(metavar="FEATURES", help="CSV, Parquet or xlsx with the model's features.")],
    output: Output,
    encoding: Encoding = "utf-8-sig",
    decimal: Decimal = None,
    home: HomeOption = None,
) -> None:
    """Give new accounts segments and outlier flags by the active model."""
    from orchestration.cli.score import score

    score(Home.locate(home), table, output, encoding, decimal)


@app.command()
def assess(
    table: Annotated[Path, typer.Argument(help="CSV, Parquet or xlsx.")],
    columns: Annotated[list[str] | None, typer.Option(metavar="A,B,...", help="Default: every numeric column.")] = None,
    id_column: Annotated[
        str | None, typer.Option("--id", metavar="COLUMN", help="A column to leave out as an id.")
    ] = None,
    k: Annotated[int | None, typer.Option(min=2, max=50, help="Pin the number of segments.")] = None,
    method: Annotated[
        Literal["kmeans", "groups"], typer.Option(help="With groups, the segments follow the firm groups.")
    ] = "kmeans",
    seed: Annotated[int | None, typer.Option(min=0, max=2**31 - 1, help="Seeds every fit, sample and draw.")] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write the table with segment_id and natural_group_id."),
    ] = None,
    as_json: AsJson = False,
    report: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write an HTML report.")] = None,
    encoding: Encoding = "utf-8-sig",
    decimal: Decimal = None,
    scheduler: Scheduler = "",
) -> None:
    """Say whether any table of numbers has real groups."""
    from orchestration.cli.assess import Request, assess_file

    request = Request(table, columns or [], id_column, k, method, seed, encoding, decimal, scheduler)
    assess_file(request, as_json, report, output)


@app.command()
def generate(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    accounts: Annotated[int, typer.Option(min=1, help="Each has about 230 transactions.")] = 4500,
    seed: Annotated[int, typer.Option(min=0)] = 42,
    start_year: Annotated[int, typer.Option(min=1970, help="The first of the bank's six years.")] = 1993,
    until: Annotated[
        str | None, typer.Option(metavar="YYYY-MM-DD", help="An earlier snapshot of the same bank.")
    ] = None,
    months: Annotated[
        int,
        typer.Option(min=0, help="Write the last N months as an extract each, after a whole one. Some accounts close."),
    ] = 0,
) -> None:
    """Write a synthetic extract of any size."""
    from orchestration.cli.upkeep import generate

    generate(folder, accounts, seed, start_year, until, months)


@app.command()
def fetch(
    url: Annotated[str | None, typer.Option(help="A mirror that has the same files.")] = None, home: HomeOption = None
) -> None:
    """Download the public Berka files into the landing area."""
    from orchestration.cli.upkeep import fetch

    fetch(Home.locate(home), url)


@app.command()
def pull(
    url: Annotated[
        str | None,
        typer.Argument(help="postgresql://USER@HOST/NAME, mysql://... or sqlite:///PATH. Default: url under [pull]."),
    ] = None,
    name: Annotated[str | None, typer.Option(help="The extract's name. Default: pull-DATE.")] = None,
    whole: Annotated[bool, typer.Option("--whole", help="Take all transactions, and not only the new ones.")] = False,
    home: HomeOption = None,
) -> None:
    """Write an extract into the landing area from a database. The password is read from $BERKA_DB_PASSWORD."""
    from orchestration.cli.upkeep import pull

    pull(Home.locate(home), url, name, whole)


def main(arguments: list[str] | None = None) -> None:
    # Importing the libraries makes millions of objects that live to the end. Searching them for garbage, again and
    # again and once more at exit, costs seconds.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    try:
        app(arguments, prog_name="berka")
    except (DataError, HomeError, UsageError) as error:
        note(str(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except Exception as error:
        # A full disk or a missing permission, which Dagster's storage reports wrapped in an error of its own.
        cause = getattr(error, "orig", error)
        if not isinstance(cause, OSError | sqlite3.OperationalError):
            raise
        note(f"A file could not be read or written: {cause}. Check free space and permissions.")
        sys.exit(1)
