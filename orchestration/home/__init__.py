"""The home: the folder that holds one bank's extracts, work, releases and record."""

from orchestration.home.paths import Home

__all__ = ["Home"]
