"""Removes old releases, and the files of the history that only they rest on. The caller holds the home's lock."""

from contextlib import suppress
from pathlib import Path

from orchestration.home.history import History
from orchestration.home.paths import Home
from orchestration.home.releases.ancestry import all_releases, ancestry
from orchestration.home.releases.release import PRUNED, Release


def prune_releases(home: Home, keep: int) -> tuple[list[str], int]:
    """Keeps the current release and those before it, `keep` in all, and any that was made after the oldest of them.

    Returns the ids of those that were removed, and the number of bytes freed.
    """
    in_use = [release for release in ancestry(home) if not release.is_pruned][:keep]
    present = [release for release in all_releases(home) if not release.is_pruned]
    old = [release for release in present if in_use and release.number < in_use[-1].number and release.has_manifest]
    # A damaged manifest raises here, before anything is removed: nobody knows what its release needs.
    needed = {name for release in present if release not in old for name in _history_files(release)}
    (home.releases / PRUNED).mkdir(exist_ok=True)
    for release in old:
        release.path.rename(home.releases / PRUNED / release.id)
    # All that were ever pruned, which finishes the work of a prune that was killed.
    pruned = [release for release in all_releases(home) if release.is_pruned and release.has_manifest]
    freed = sum(map(_empty, pruned))
    unneeded = {name for release in pruned for name in _history_files(release)} - needed
    return [release.id for release in old], freed + sum(_remove(home.history / name) for name in unneeded)


def _history_files(release: Release) -> list[str]:
    history = History.of(release)
    return list(history.checksums) if history else []


def _empty(release: Release) -> int:
    """Of the files that berka wrote, other than the manifest."""
    files = [release.path / name for name in release.manifest["checksums"]]
    freed = sum(map(_remove, files))
    for folder in {file.parent for file in files} - {release.path}:
        with suppress(OSError):  # It is gone, or someone has put a file there.
            folder.rmdir()
    return freed


def _remove(file: Path) -> int:
    if not file.is_file():
        return 0
    stat = file.stat()
    file.unlink()
    return stat.st_size if stat.st_nlink == 1 else 0
