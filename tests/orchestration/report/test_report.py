"""The report, in a real browser."""

import re

import numpy as np
import pandas as pd
import pytest

from ml.assess import assess
from ml.settings import EvidenceSettings, FitSettings
from orchestration.config.features import labels
from orchestration.report import render
from orchestration.report.evidence import caption
from orchestration.report.subject import of_assessment
from tests.support import berka, new_home, query, write_extract
from tests.verdict_tables import TABLES

HEADLINES = {
    "distinct": "are real groups",
    "partly_distinct": "is a real group",
    "continuum": "useful bands",
    "no_structure": "not real groups",
}
MARKUP = "</script><img src=x onerror=alert(1)> <a href='x'>{{ 7 * 7 }}</a>"


JARGON = re.compile(r"Euclid|Yeo|silhouette|valley|\bcuts?\b|centre|drift", re.I)


def report_of(frame, tmp_path, **options):
    quick = {"fit": FitSettings(kmeans_starts=10), "evidence": EvidenceSettings(null_draws=5, subsamples=10)}
    result = assess(frame, **options, **quick)
    (tmp_path / "report.html").write_text(render(of_assessment(result, MARKUP)), "utf-8")
    return result, tmp_path / "report.html"


def cells(page, table):
    rows = f"{table} tr:has(td)"
    return page.eval_on_selector_all(rows, "all => all.map(row => [...row.cells].map(cell => cell.innerText.trim()))")


def number(text):
    return float(re.sub(r"[^\d.e+-]", "", text)) / (100 if "%" in text else 1)


def assert_shows(text, value):
    """Up to half a unit of its last digit."""
    decimals = len(re.sub(r"\D", "", text.partition(".")[2])) + 2 * ("%" in text)
    assert abs(number(text) - value) <= 0.50001 * 10**-decimals, (text, value)


@pytest.mark.parametrize("verdict", TABLES)
def test_each_verdict_leads_its_report_in_everyday_words_and_users_text_stays_text(read, tmp_path, verdict):
    frame, k, _ = TABLES[verdict]
    result, path = report_of(frame.rename(columns={"x0": MARKUP}), tmp_path, k=k)
    page = read(path)
    assert HEADLINES[verdict] in page.inner_text(".verdict h2")
    assert not JARGON.search(page.inner_text("#verdict"))
    assert MARKUP in page.inner_text("h1")
    assert page.locator("img, a:not(nav a)").count() == 0
    assert page.locator("#segments .card").count() == result.selected_k
    assert page.locator("#evidence .card").count() == len(result.boundaries)


def test_eight_segments_with_long_and_japanese_names_fit_the_page(read, tmp_path):
    frame = TABLES["distinct"][0].join(TABLES["distinct"][0].add_prefix("y") * 1e7 + 1950)
    names = [
        "年間の平均購入金額と来店回数の合計" * 2,
        "average_monthly_spend_in_the_last_twelve_months_" * 2,
        "Ω",
        "سعر",
    ]
    result, path = report_of(frame.rename(columns=lambda name: f"{names[int(name[-1]) % 4]}{name}"), tmp_path, k=8)
    assert result.selected_k == read(path).locator("#features .heat thead th[style]").count() == 8


def test_one_column_of_years_is_shown_with_the_digits_that_differ(read, tmp_path):
    years = 1950 + np.random.default_rng(0).normal(np.arange(200) % 2 / 10, 0.01)
    page = read(report_of(pd.DataFrame({"year": years}), tmp_path, k=2)[1])
    assert "in 1 column" in page.inner_text("header")
    for _, own, overall in cells(page, "#segments .card"):
        assert own != overall
        assert re.fullmatch(r"1950\.\d+", own)


@pytest.mark.parametrize(
    ("kind", "depth", "p_value", "said"),
    [
        ("cut", 0.02, 0.9, "hardly dips"),
        ("cut", 0.35, 0.2, "dips by 35%, but on this line alone chance"),
        ("cut", 0.9, 1e-9, "dips by 90% (p < 0.001), but repeated searches"),
        ("valley", 0.02, 0.9, "different natural groups. On this line the density hardly dips"),
    ],
)
def test_a_boundarys_caption_gives_the_reason_that_decided_and_what_its_picture_shows(kind, depth, p_value, said):
    assert said in caption(None, {"boundary_kind": kind, "valley_depth": depth, "p_value": p_value})


def test_a_releases_report_begins_with_what_to_do_and_keeps_each_segments_colour(read, twice_published):
    colours = []
    for report in sorted(twice_published.glob("releases/*/report.html")):
        page = read(report)
        sections = page.eval_on_selector_all("section", "all => all.map(section => section.id)")
        assert page.eval_on_selector_all("nav a", "all => all.map(a => a.hash.slice(1))") == sections[1:]
        order = "verdict segments outcomes changes outliers evidence choice features"
        assert " ".join(name for name in sections if name != "groups") == order
        assert "Synthetic data" in page.inner_text("header")
        first_screen = page.locator("#verdict").bounding_box()
        assert first_screen["y"] + first_screen["height"] < 800
        assert not JARGON.search(page.inner_text("#verdict"))
        assert "changed for the worse" in page.inner_text("#steps")
        swatches = "all => all.map(s => [s.parentNode.innerText, s.style.background])"
        colours.append(page.eval_on_selector_all("#verdict .swatch", swatches))
    assert colours[0] == colours[1]
    assert len({colour for _, colour in colours[0]}) == len(colours[0])
    assert query(twice_published, "from segmentation_verdict").explanation[0] in page.inner_text("#explanation")


def test_after_a_promotion_it_is_the_model_that_moved_accounts(read, later_home):
    said = berka("promote", home=later_home).ok()
    for text in (said, read(later_home / "current/report.html").inner_text("body")):
        assert "The date is the same and the model is new" in text
        assert "Since 1998-12-31" not in text


@pytest.mark.slow
def test_above_the_samples_size_the_figures_are_those_of_gold(read, tmp_path):
    names = (
        'names.pension.name = "年金と公共料金の支払いが中心の世帯の口座"\nnames.established.name = "'
        + "Long" * 20
        + '"'
    )
    home = new_home(tmp_path / "home", f"model.k = 8\nmodel.sample_size = 2000\nmodel.training_size = 3000\n{names}")
    berka("generate", home / "extracts", "--accounts", 6000, "--months", 1).ok()
    berka("run", home=home).ok()
    page = read(home / "current/report.html")
    accounts = query(home, "from customer_segments join customer_behavior_features using (account_id)")
    accounts = accounts.dropna(subset="segment_id").rename(columns=labels())
    sizes = accounts.segment_id.value_counts().sort_index()
    assert sizes.sum() > 5000
    assert [number(row[1]) for row in cells(page, "#verdict table")] == sizes.tolist()

    for position, (_, members) in enumerate(accounts.groupby("segment_id"), 1):
        for label, own, overall in cells(page, f"#segments .card:nth-child({position})"):
            assert_shows(own, members[label].median())
            assert_shows(overall, accounts[label].median())
    unusual = cells(page, "#outliers")
    assert unusual
    for segment, label, _, typical in unusual:
        assert_shows(typical, accounts[label][accounts.segment_id == int(segment.split()[0])].median())

    before, left, joined, now = np.array([list(map(number, row[1:])) for row in cells(page, "#sizes")]).T
    history = query(home, "select count(segment_id) as n from segment_history group by as_of_date order by as_of_date")
    assert (before - left + joined).tolist() == now.tolist() == sizes.tolist()
    assert before.sum() == history.n[0]
    assert sum(number(count) for _, count in cells(page, "#movements")) == 6000
    signals = query(home, "from behavior_changes").signal.value_counts()
    assert sorted(number(row[1]) for row in cells(page, "#signals")) == sorted(signals)
    loans = query(home, "from segment_outcomes where outcome = 'took_loan' order by segment_id").value
    (shown,) = [row[1:] for row in cells(page, "#outcomes") if row[0].startswith("Took a loan")]
    for text, rate in zip(shown, loans, strict=True):
        assert_shows(text, rate)


@pytest.mark.slow
def test_the_report_has_tsne_when_asked_and_no_account_id(read, tables, tmp_path):
    for table in tables.values():
        if "account_id" in table:
            table["account_id"] = "7310594" + table.account_id.str.zfill(3)
    home = new_home(tmp_path / "home", "model.tsne = true\noutliers.share = 0.05")
    berka("run", write_extract(tables, tmp_path / "bank"), home=home).ok()
    page = read(home / "current/report.html")
    assert page.locator("#evidence path#tsne").count() == 1
    assert "The most unusual" in page.inner_text("#outliers")
    assert not re.search(r"7,?310,?594,?\d{3}", page.content())
