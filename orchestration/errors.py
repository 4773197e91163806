"""Failures that are the user's to fix. Each is shown as a sentence, never as a traceback."""

from ml.errors import DataError

__all__ = ["ContinuityError", "DataError", "HomeError", "OutOfDateError", "UsageError"]


class ContinuityError(DataError):
    """The extract does not join the home's history. It is tried again if that changes and still lacks its days."""


class UsageError(Exception):
    """The command or the settings are wrong, and the data may be fine. Exit code 2; the others give 1."""


class HomeError(Exception):
    """The home is in no state for this, as with a damaged release. Unlike `DataError`, it rejects no extract."""


class OutOfDateError(HomeError):
    """A step was asked to run on results that are missing or out of date. It says nothing about the extract."""
