"""The one error that means "this data cannot be used"."""


class DataError(ValueError):
    """Its message is written for the user, and is shown without a traceback."""
