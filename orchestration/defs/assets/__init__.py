"""The assets. They are thin: each calls dbt, `ml` or `segments`, and returns its tables.

Small ones share a step. A step is never named after its asset, because a key prefix does not rename steps, and one
called `report` would collide with a host's.
"""
