"""The report: one offline page without scripts, which reads from what to do down to the method."""

import re

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from orchestration.report import evidence, features, segments
from orchestration.report.charts import percent
from orchestration.report.subject import Subject
from orchestration.segments.summary import CIRCULAR, counted, direction

__all__ = ["Subject", "render"]


def render(subject: Subject) -> str:
    pages = Environment(
        loader=PackageLoader(__name__), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    pages.filters |= {"whole": "{:,.0f}".format, "percent": percent, "fixed": _fixed, "with_code": _with_code}
    pages.filters |= {"counted": counted, "direction": direction}
    pages.globals["CIRCULAR"] = CIRCULAR
    return pages.get_template("page.html.j2").render(s=subject, segments=segments, evidence=evidence, features=features)


def _fixed(value: float | None, digits: int = 2) -> str:
    return "–" if value is None else f"{value:z.{digits}f}"


def _with_code(text: str) -> Markup:
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))
