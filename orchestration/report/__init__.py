"""The report: one offline page that reads from the conclusion down."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from orchestration.report import evidence_charts, feature_charts, segment_charts
from orchestration.report.subject import Subject

__all__ = ["Subject", "render"]


def render(subject: Subject) -> str:
    pages = Environment(
        loader=PackageLoader(__name__), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    pages.filters |= {"whole": "{:,.0f}".format, "percent": _percent, "fixed": _fixed}
    return pages.get_template("page.html.j2").render(
        s=subject,
        segment_charts=segment_charts,
        evidence_charts=evidence_charts,
        feature_charts=feature_charts,
        plotly=Markup(get_plotlyjs()),
    )


def _percent(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"


def _fixed(value: float | None, digits: int = 2) -> str:
    return "–" if value is None else f"{value:z.{digits}f}"
