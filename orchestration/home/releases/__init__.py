"""Immutable releases: writing, switching between and reading them."""
