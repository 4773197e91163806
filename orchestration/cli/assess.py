"""`berka assess`: the evidence and the verdict for anyone's table. It needs no home, dbt or Dagster."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from orchestration.cli.output import check_target, replacing, write_table
from orchestration.cli.summary import print_evidence, print_summary
from orchestration.cli.terminal import note, paragraph, print_list, print_table, progress, say
from orchestration.config.settings import ResourceSettings
from orchestration.errors import UsageError
from orchestration.home import Home
from orchestration.segments.summary import TABLES, Summary
from orchestration.workers import start_workers, workers

if TYPE_CHECKING:
    import pandas as pd

    from ml.assess import Assessment


@dataclass(frozen=True)
class Request:
    path: Path
    columns: list[str]
    id_column: str | None
    k: int | None
    method: str
    seed: int | None
    encoding: str
    decimal_mark: str | None
    scheduler: str


def assess_file(request: Request, as_json: bool, report: Path | None, output: Path | None) -> None:
    if output:
        check_target(Home.locate(), output, source=request.path)
    if report:
        check_target(Home.locate(), report, (".html", ".htm"), source=request.path)
    with progress(f"Assessing {request.path.name}"):
        frame, result = _assess(request)
    if as_json:
        print(json.dumps(result.to_dict(), indent=1))
    else:
        _print(result)
    if output:
        _write_labelled(request, frame, result, output)
        note(f"Wrote {output}.")
    if report:
        from orchestration.report import render
        from orchestration.report.subject import of_assessment

        with replacing(report) as draft:
            draft.write_text(render(of_assessment(result, request.path.name)), "utf-8")
        note(f"Wrote {report}.")


def _assess(request: Request) -> "tuple[pd.DataFrame, Assessment]":
    resources = ResourceSettings(scheduler=request.scheduler or None)
    start_workers(resources)
    from ml.assess import assess
    from ml.columns import CODE_NAME, ID_NAME
    from orchestration.readers.numbers import read_numbers

    # A name may have a comma in it, so both readings of each argument count until the header is known.
    asked = {name.strip() for text in request.columns for name in [text, *text.split(",")]}

    def is_wanted(name: str, is_index: bool) -> bool:
        is_label = is_index or name == request.id_column or ID_NAME.fullmatch(name) or CODE_NAME.fullmatch(name)
        return name in asked if asked else not is_label

    frame = read_numbers(request.path, is_wanted, request.encoding, request.decimal_mark)
    columns = [name.strip() for text in request.columns for name in ([text] if text in frame else text.split(","))]
    for name in filter(None, [*columns, request.id_column]):
        if name not in frame:
            raise UsageError(f"{request.path.name} has no column {name!r}. It has: {', '.join(frame.columns)}.")
    with workers(resources):
        choices = {name: getattr(request, name) for name in ("id_column", "k", "method", "seed")}
        return frame, assess(frame, columns=columns or None, **choices)


def _write_labelled(request: Request, frame: "pd.DataFrame", result: "Assessment", output: Path) -> None:
    """The cells stay as they were. Only Parquet, which has types, gets the numbers that were read from text."""
    import pyarrow as pa

    from orchestration.readers.numbers import read_cells

    table = read_cells(request.path, request.encoding)
    if output.suffix.lower() == ".parquet" != request.path.suffix.lower():
        for name in result.columns:
            table = table.set_column(table.column_names.index(name), name, pa.array(frame[name]))
    for labels in (result.labels, result.group_labels):
        if earlier := [name for name in table.column_names if name.lower() == labels.name]:
            note(f"The column {earlier[0]} is replaced in the output.")
        table = table.drop_columns(earlier).append_column(labels.name, pa.array(labels))
    write_table(table, output)


def _print(result: "Assessment") -> None:
    found = result.to_dict()
    tables = {
        "segmentation_verdict": [found],
        "segment_profiles": found["segments"],
        "natural_groups": found["groups"],
        "segment_boundaries": found["boundaries"],
    }
    summary = Summary({name: tables.get(name, []) for name in TABLES}, "rows")
    print_summary(summary)
    print_list("Rules", [f"Segment {rule['segment_id']}: {rule['rule_text']}" for rule in found["rules"]])
    print_evidence(summary)
    say()
    boundaries = [
        (
            f"{row['segment_a']} and {row['segment_b']}",
            row["boundary_kind"],
            f"{row['valley_depth']:.2f}",
            f"{row['p_value']:.2g}",
            row["rule"] or row["separating_features"],
        )
        for row in found["boundaries"]
    ]
    print_table(["between", "boundary", "depth", "p", "told apart by"], boundaries)
    say()
    paragraph(found["k_explanation"])
    sampled = (
        f"; the evidence rests on a sample of {found['sample_size']:,}" if found["sample_size"] < found["rows"] else ""
    )
    say(f"Rows: {found['rows']:,} used, {result.rows_left_out:,} left out for missing values{sampled}.")
    if result.values_filled:
        say(f"{result.values_filled:,} missing values were filled in from similar rows.")
    paragraph(f"Columns used: {', '.join(result.columns)}.")
    if result.columns_left_out:
        paragraph(f"Columns left out: {', '.join(f'{name} ({why})' for name, why in result.columns_left_out.items())}.")
