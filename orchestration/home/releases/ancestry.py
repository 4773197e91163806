"""A home's releases: which is current, which came before it, and which were withdrawn.

The link `current` says which is current. A release that was rolled back, or written but never switched to, also has a
note in releases/withdrawn/, so that a copy of the home that has lost its links still knows.
"""

from collections.abc import Iterator
from pathlib import Path

from orchestration.errors import HomeError, UsageError
from orchestration.home.paths import RELEASE_ID, Home
from orchestration.home.record import Record
from orchestration.home.releases.release import PRUNED, Release

ROLLED_BACK, NEVER_PUBLISHED = "rolled back", "never published"


def all_releases(home: Home) -> list[Release]:
    """Oldest first, including those that were withdrawn or pruned."""
    return _releases_in(home.releases, home.releases / PRUNED)


def release_by_id(home: Home, release_id: str) -> Release:
    pruned = home.releases / PRUNED / release_id
    return Release(pruned if pruned.exists() else home.releases / release_id)


def current_release(home: Home) -> Release | None:
    if home.current.is_symlink():
        release_id = home.current.readlink().name
        if not RELEASE_ID.fullmatch(release_id):
            raise HomeError(f"{home.current} does not lead to a release. If this is a home, delete that link.")
        return Release(home.releases / release_id)
    return _newest_not_withdrawn(home)


def require_release(home: Home, release_id: str | None = None) -> Release:
    """The current release, or one named by its id or its number."""
    if release_id is None:
        if release := current_release(home):
            return release
        raise UsageError(f"Nothing is published in {home.path} yet. Run an extract first, or name another home.")
    releases = _releases_in(home.releases)
    for release in releases:
        if release_id == release.id or release_id.lstrip("0") == str(release.number):
            return release
    raise UsageError(f"There is no release {release_id!r}. There are: {', '.join(r.id for r in releases) or 'none'}.")


def ancestry(home: Home) -> Iterator[Release]:
    """The current release, the one that it was built on, and so on back to the first."""
    release = current_release(home)
    while release:
        yield release
        if release.has_manifest:
            previous = release.manifest["previous"]
            release = release_by_id(home, previous) if previous else None
        else:
            release = _newest_not_withdrawn(home, before=release)


def states(home: Home) -> dict[Release, str]:
    """For each release, oldest first: current, earlier, rolled back or never published."""
    in_use = {release: "earlier" if position else "current" for position, release in enumerate(ancestry(home))}
    return {r: in_use.get(r) or _noted_state(home, r) or ROLLED_BACK for r in all_releases(home)}


def next_number(home: Home) -> int:
    return 1 + max((release.number for release in all_releases(home) + _releases_in(_notes(home))), default=0)


def withdrawal_note(home: Home, release: Release) -> Path:
    return _notes(home) / release.id


def _notes(home: Home) -> Path:
    return home.releases / "withdrawn"


def _noted_state(home: Home, release: Release) -> str | None:
    note = withdrawal_note(home, release)
    return (note.read_text() or NEVER_PUBLISHED) if note.exists() else None


def _newest_not_withdrawn(home: Home, before: Release | None = None) -> Release | None:
    earlier = [release for release in all_releases(home) if not before or release.number < before.number]
    # Version 0.1 noted a rollback only in the record.
    undone = {entry.release_id for entry in Record(home).entries() if entry.outcome == "rolled_back"} if earlier else ()
    return next((r for r in reversed(earlier) if not _noted_state(home, r) and r.id not in undone), None)


def _releases_in(*folders: Path) -> list[Release]:
    found = [Release(path) for folder in folders for path in folder.glob("*") if RELEASE_ID.fullmatch(path.name)]
    return sorted(found, key=lambda release: release.number)
