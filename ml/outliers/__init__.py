"""Rows that are unusual for their segment."""
