"""Failures that are the user's to fix. Each is shown as a sentence, never as a traceback."""

from ml.errors import DataError

__all__ = ["DataError", "UsageError"]


class UsageError(Exception):
    """The command or the settings are wrong, and the data may be fine. Exit code 2; `DataError` gives 1."""
