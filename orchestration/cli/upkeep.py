"""The commands that need no Dagster job: rollback, prune, generate and fetch."""

from pathlib import Path

from orchestration.cli.output import check_outside_releases
from orchestration.cli.terminal import note, open_home, progress, say
from orchestration.errors import UsageError
from orchestration.home import Home, work
from orchestration.home.lock import locked
from orchestration.home.releases.ancestry import require_release
from orchestration.home.releases.switch import roll_back


def rollback(home: Home, to: str | None) -> None:
    seen = require_release(home)
    with locked(home, note):
        restored = roll_back(home, seen, to)
        _show_in_dagster(home)
    say(f"Rolled back {seen.id}. The current release is {restored.id}, with model {restored.manifest['model_id']}.")


def _show_in_dagster(home: Home) -> None:
    from orchestration.defs.current_release import show_current_release
    from orchestration.defs.instance import open_instance
    from orchestration.defs.resources import HomeResource

    with open_instance(home) as instance:
        show_current_release(instance, home, HomeResource(path=str(home.path)).asset_key)


def prune(home: Home) -> None:
    if not home.exists:
        raise UsageError(f"{home.path} is not a home. Name one with --home.")
    with locked(home, note):
        say(f"Freed {work.prune(home) / 1e6:,.0f} MB of work databases. Releases and extracts are untouched.")


def generate(folder: Path, accounts: int, seed: int, start_year: int, until: str | None) -> None:
    from orchestration.extracts.extract import parse_as_of
    from orchestration.synthetic import generate

    check_outside_releases(folder / "any")
    with progress("Generating") as show:
        count = generate(folder, accounts, seed, start_year, parse_as_of(until) if until else None, show)
    say(f"Wrote a synthetic extract with {count:,} transactions to {folder}.")


def fetch(home: Home, url: str | None) -> None:
    from orchestration.extracts.fetch import URL, fetch

    open_home(home)
    with progress("Fetching") as show:
        folder = fetch(home, url or URL, show)
    say(f"The Berka files (PKDD'99, by Petr Berka and Marta Sochorova) are in {folder}. `berka run` publishes them.")
