"""Private values stay in the owner's folders, and Dagster keeps its settings wherever the home lies."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest

from tests.support import berka, contents, dagster_instance, new_home, write_extract

# Which headers change places. The last two bring in columns that the schema does not have.
SWAPS = [
    ("order", "account_id", "account_to"),
    ("trans", "account_id", "account"),
    ("client", "client_id", "birth_number"),
    ("account", "frequency", "holder"),
    ("loan", "amount", "contact"),
]


def test_a_value_under_the_wrong_header_is_in_no_message_record_or_log(tables, empty_home, tmp_path):
    tables["account"]["holder"] = [f"Jana Novak{chr(97 + n % 26)}{chr(97 + n // 26)}" for n in range(300)]
    tables["loan"]["contact"] = "jana.novak@example.cz"
    private = {*tables["client"].birth_number, *tables["trans"].account, *tables["order"].account_to} - {""}
    for table, one, other in SWAPS:
        tables[table] = tables[table].rename(columns={one: other, other: one})
    message = berka("run", write_extract(tables, tmp_path / "swapped"), home=empty_home).failed()
    assert "order.asc, row 2, column account_id" in message
    stored = [(empty_home / "record.sqlite").read_bytes(), *contents(empty_home / "dagster").values()]
    text = message + b"\n".join(stored).decode("latin-1")
    assert not private & set(re.findall(r"(?<![\w.-])\d{6,8}(?![\w-])", text))
    assert "novak" not in text.lower()


def test_only_what_analysts_read_is_open_to_others(home):
    for name in ("extracts", "dagster", "work", "record.sqlite"):  # As a copy, or an earlier version, leaves them.
        (home / name).chmod(0o755)
    berka("run", home=home).ok()
    shared = {path.name for path in home.iterdir() if path.stat().st_mode & 0o077}
    assert shared <= {"berka.toml", "releases", "current", "warehouse.duckdb", ".lock"}
    assert all(path.stat().st_mode & 0o004 for path in [home, *home.glob("releases/**/*")])


def test_a_landing_area_that_a_group_may_write_to_stays_open_to_that_group(home):
    (home / "extracts").chmod(0o2775)
    berka("run", home=home).ok()
    assert (home / "extracts").stat().st_mode & 0o7777 == 0o2770


@pytest.mark.slow
@pytest.mark.parametrize("name", ["Bank [2024]", "My%20Bank", "a#b:c $HOME {0} ~\n*"])
def test_a_home_with_any_name_works_with_its_own_dagster_settings(later_home, tmp_path, name):
    (tmp_path / "parent").mkdir()
    home = shutil.move(later_home, tmp_path / "parent" / name)
    berka("promote", home=home).ok()
    with dagster_instance(home) as instance:
        assert not instance.telemetry_enabled
        assert instance.run_monitoring_enabled
        assert instance.get_runs_count() == 3
    assert [path.name for path in home.parent.iterdir()] == [name]


@pytest.mark.parametrize(
    "name", ["back\\slash", "what?x", "not-utf-8-\udcff"], ids=["backslash", "question mark", "bytes"]
)
def test_a_path_that_duckdb_cannot_open_is_refused_before_anything_is_made(extract, tmp_path, name):
    assert "The home's path" in berka("run", extract, home=tmp_path / name).failed(2)
    assert not list(tmp_path.iterdir())


def test_an_escape_sequence_in_a_users_text_never_reaches_the_terminal(home, tmp_path):
    name = "spend\x1b]0;owned\x07\x9b2J"
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)), columns=[name, "visits"]).assign(
        **{name * 2: "x"}
    )
    table.to_csv(tmp_path / "t.csv", index=False)
    new_home(tmp_path, '"key\\u001b[2J" = 1')
    for outcome in (
        berka("assess", tmp_path / "t.csv"),
        berka("assess", tmp_path / "t.csv", "--columns", "other"),
        berka("run", home=tmp_path),
    ):
        assert re.search("spend|key", outcome.out + outcome.err)
        assert not re.search("[\x1b\x07\x9b]", outcome.out + outcome.err)
