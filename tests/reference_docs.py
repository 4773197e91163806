"""Writes docs/tables.md and docs/settings.md from the descriptions that the product itself uses."""

import json
from pathlib import Path

from orchestration.config.descriptions import PROFILES, gold_tables
from orchestration.config.settings import Settings, TableSettings

DOCS = Path(__file__).parents[1] / "docs"
GENERATED = "<!-- Written by `make docs`. Change the descriptions in the source, not this file. -->"


def tables_page():
    lines = [
        GENERATED,
        "",
        "# Gold tables",
        "",
        "[queries.md](queries.md) has examples. Thresholds are given at their defaults.",
    ]
    for name, table in gold_tables().items():
        columns = table.columns
        if name in PROFILES:
            columns = {c: text for c, text in columns.items() if not c.startswith(("median_", "rate_"))} | {
                "median_*": "The segment's median of each model feature, and of a few more.",
                "rate_*": "The share of its accounts for which each service flag is true.",
            }
        columns = {c: text for c, text in columns.items() if not text.startswith(f"Its {c} on")}
        lines += ["", f"## {name}", "", table.description, "", "| Column | Meaning |", "|---|---|"]
        lines += [f"| `{column}` | {text} |" for column, text in columns.items()]
    return "\n".join(lines) + "\n"


def settings_page():
    lines = [
        *(GENERATED, "", "# Settings", ""),
        "All are optional, and go in `berka.toml` in the home. An unknown key is an error. `[codes.*]` is explained in",
        "[input.md](input.md#what-may-vary), and `[names.*]` in [method.md](method.md#names).",
    ]
    sections = {name: field.annotation for name, field in Settings.model_fields.items()} | {"tables": TableSettings}
    for name, section in sections.items():
        if hasattr(section, "model_fields"):
            title = "tables.NAME" if name == "tables" else name
            lines += ["", f"## [{title}]", "", "| Key | Default | Meaning |", "|---|---|---|"]
            for key, field in section.model_fields.items():
                default = "unset" if field.default is None else f"`{json.dumps(field.default)}`"
                lines.append(f"| `{key}` | {default} | {field.description} |")
    return "\n".join(lines) + "\n"


PAGES = {DOCS / "tables.md": tables_page, DOCS / "settings.md": settings_page}

if __name__ == "__main__":
    for path, page in PAGES.items():
        path.write_text(page(), "utf-8")
