"""The manual's examples work, and its generated pages are current."""

import json
import re
import tomllib

import pytest

from orchestration.config.settings import Settings
from tests.reference_docs import DOCS, PAGES
from tests.support import CHECKOUT, berka

MANUAL = [CHECKOUT / "README.md", *sorted(DOCS.glob("*.md"))]


def examples(language, *pages):
    return [block for page in pages for block in re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)]


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_a_generated_page_is_current(path):
    assert path.read_text("utf-8") == PAGES[path](), "run `make docs`"


@pytest.mark.parametrize("text", examples("sql", DOCS / "queries.md"), ids=lambda text: text[:40])
def test_an_analysts_query_returns_rows(twice_published, text):
    assert json.loads(berka("sql", text, "--format", "json", home=twice_published).ok())


@pytest.mark.parametrize("text", examples("toml", *MANUAL), ids=lambda text: text.split()[0])
def test_an_example_of_settings_is_valid_and_changes_something(text):
    assert Settings.model_validate(tomllib.loads(text)) != Settings()


def test_the_python_examples_read_a_release(twice_published, tmp_path, monkeypatch):
    (tmp_path / "data").symlink_to(twice_published)
    monkeypatch.chdir(tmp_path)
    made = {}
    exec("".join(examples("python", DOCS / "queries.md", DOCS / "architecture.md")), made)
    assert set(made["segment_ids"]) == set(made["profiles"].segment_id) == set(made["segments"].segment_id.dropna())


@pytest.mark.parametrize("page", MANUAL, ids=lambda path: path.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
