"""The settings, and the catalogue of tables and features."""
