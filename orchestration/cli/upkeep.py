"""The commands that need no Dagster job: rollback, prune, generate, fetch and pull."""

from datetime import datetime
from pathlib import Path

from orchestration.cli.output import check_outside_releases
from orchestration.cli.terminal import note, open_home, progress, say
from orchestration.errors import UsageError
from orchestration.home import Home, work
from orchestration.home.lock import locked
from orchestration.home.releases.ancestry import all_releases, current_release, require_release
from orchestration.home.releases.prune import prune_releases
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


def prune(home: Home, keep: int | None) -> None:
    if not home.exists:
        raise UsageError(f"{home.path} is not a home. Name one with --home.")
    with locked(home, note):
        others = (
            _prune_releases(home, keep) if keep and current_release(home) else "Releases and extracts are untouched."
        )
        say(f"Freed {work.prune(home) / 1e6:,.0f} MB of work databases. {others}")


def _prune_releases(home: Home, keep: int) -> str:
    from orchestration.defs.instance import open_instance, prune_runs

    removed, freed = prune_releases(home, keep)
    oldest = next(release for release in all_releases(home) if not release.is_pruned)
    with open_instance(home) as instance:
        runs = prune_runs(instance, home, datetime.fromisoformat(oldest.manifest["published_at"]))
    return (
        f"Removed {len(removed)} release(s) and the history that only they needed ({freed / 1e6:,.0f} MB), and "
        f"the logs of {runs} run(s). The oldest release is now {oldest.id}. Extracts are untouched."
    )


def generate(folder: Path, accounts: int, seed: int, start_year: int, until: str | None, months: int) -> None:
    from orchestration.extracts.extract import parse_date
    from orchestration.synthetic import generate

    check_outside_releases(folder / "any")
    with progress("Generating") as show:
        count = generate(folder, accounts, seed, start_year, parse_date(until) if until else None, months, show)
    what = f"{months + 1} synthetic extracts, a whole one and then one a month," if months else "a synthetic extract"
    say(f"Wrote {what} with {count:,} transactions to {folder}.")


def fetch(home: Home, url: str | None) -> None:
    from orchestration.extracts.fetch import URL, fetch

    open_home(home)
    with progress("Fetching") as show:
        folder = fetch(home, url or URL, show)
    say(f"The Berka files (PKDD'99, by Petr Berka and Marta Sochorova) are in {folder}. `berka run` publishes them.")


def pull(home: Home, url: str | None, name: str | None, whole: bool) -> None:
    from orchestration.extracts.pull import pull

    open_home(home)
    with progress("Pulling") as show:
        pulled = pull(home, url, name, whole, show)
    say(f"{pulled}{' `berka run` publishes it.' if pulled.folder else ''}")
