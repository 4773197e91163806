"""The report, in a real browser."""

import re

import pytest

from ml.assess import assess
from ml.settings import EvidenceSettings, FitSettings
from orchestration.report import render
from orchestration.report.subject import of_assessment
from tests.support import berka, new_home, query, write_extract
from tests.verdict_tables import TABLES

HEADLINES = {
    "distinct": "are real groups",
    "partly_distinct": "partly real",
    "continuum": "useful bands",
    "no_structure": "not real groups",
}
MARKUP = "</script><img src=x onerror=alert(1)> <a href='x'>{{ 7 * 7 }}</a>"


@pytest.fixture
def read(browser):
    """Opens a report, requires that it is sound, and returns the page."""
    page, trouble = browser.new_page(), []
    page.on("console", lambda message: message.type in ("error", "warning") and trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda request: request.is_navigation_request() or trouble.append(request.url))

    def open_report(path):
        page.goto(path.as_uri())
        page.wait_for_function("[...document.querySelectorAll('.chart')].every(c => c.querySelector('.main-svg'))")
        assert not trouble
        assert path.stat().st_size < 8e6
        assert not re.search(r"\b(nan|None|undefined|inf)\b|<NA>", page.inner_text("body"))
        assert page.evaluate("document.documentElement.scrollWidth <= window.innerWidth")
        return page

    yield open_report
    page.close()


@pytest.mark.parametrize("verdict", TABLES)
def test_each_verdict_leads_its_report_and_users_text_stays_text(read, tmp_path, verdict):
    frame, k, _ = TABLES[verdict]
    result = assess(
        frame.rename(columns={"x0": MARKUP}),
        k=k,
        fit=FitSettings(kmeans_starts=10),
        evidence=EvidenceSettings(null_draws=5, subsamples=10),
    )
    (tmp_path / "report.html").write_text(render(of_assessment(result, MARKUP)), "utf-8")
    page = read(tmp_path / "report.html")
    assert HEADLINES[verdict] in page.inner_text(".verdict h2")
    assert MARKUP in page.inner_text("h1")
    assert page.locator("img, a").count() == 0
    assert page.locator("#segments .card").count() == result.selected_k
    assert page.locator("#evidence .card").count() == len(result.boundaries)


def test_a_releases_report_reads_from_the_verdict_down_and_keeps_each_segments_colour(read, twice_published):
    colours = []
    for report in sorted(twice_published.glob("releases/*/report.html")):
        page = read(report)
        sections = page.eval_on_selector_all("section", "all => all.map(section => section.id)")
        assert [name for name in sections if name != "groups"] == [
            "verdict",
            "behavior",
            "segments",
            "evidence",
            "choice",
            "features",
            "outliers",
            "changes",
        ]
        assert "Synthetic data" in page.inner_text("header")
        colours.append(
            page.eval_on_selector_all(
                "#verdict .swatch", "all => all.map(s => [s.parentNode.innerText, s.style.background])"
            )
        )
    assert colours[0] == colours[1]
    assert len({colour for _, colour in colours[0]}) == len(colours[0])
    assert query(twice_published, "from segmentation_verdict").explanation[0] in page.inner_text(".verdict")
    assert page.locator("#changes .sankey-link").count() > len(colours[0])


@pytest.mark.slow
def test_the_report_has_tsne_when_asked_and_no_account_id(read, tables, tmp_path):
    for table in tables.values():
        if "account_id" in table:
            table["account_id"] = "7310594" + table.account_id.str.zfill(3)
    home = new_home(tmp_path / "home", "model.tsne = true\noutliers.share = 0.05")
    berka("run", write_extract(tables, tmp_path / "bank"), home=home).ok()
    page = read(home / "current/report.html")
    assert "t-SNE 1" in page.text_content("#segments")
    assert "The most unusual" in page.inner_text("#outliers")
    assert not re.search(r"7,?310,?594,?\d{3}", page.content())
