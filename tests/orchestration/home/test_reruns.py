"""What a second extract, a changed setting, a promotion and a rollback do to a home."""

import json
import shutil

import pandas as pd
import pytest

from tests.support import berka, current, failed_checks, new_home, query, releases, times_100, write_extract


def tables_of(home, release):
    return {path.stem: pd.read_parquet(path) for path in (home / "releases" / release).glob("*.parquet")}


def test_a_later_extract_is_scored_by_the_frozen_model_and_compared_with_a_candidate(twice_published):
    first, second = (tables_of(twice_published, release) for release in releases(twice_published))
    info = second["release_info"].iloc[0]
    assert first["release_info"].model_id[0] == info.model_id != info.candidate_model_id
    assert first["segment_profiles"].segment_name.equals(second["segment_profiles"].segment_name)
    assert set(second["segmentation_verdict"].model_id) == {info.model_id}
    assert set(second["clustering_evaluation"].model_id) == {info.candidate_model_id}
    assert (second["feature_drift"].status == "ok").all()

    moves = second["segment_migration"].groupby("movement").accounts.sum()
    assert moves.sum() == info.accounts
    assert moves["new"] == info.accounts - first["release_info"].accounts[0]
    assert second["segment_history"].groupby("as_of_date").size().tolist() == [
        first["release_info"].accounts[0],
        info.accounts,
    ]


def test_an_unchanged_extract_does_nothing_and_says_so(later_home, extract):
    for arguments in ([], ["--as-of", "1997-12-31"]):
        assert "Nothing to do" in berka("run", extract, *arguments, home=later_home).ok()
    assert len(releases(later_home)) == 2


@pytest.mark.slow
def test_promotion_needs_no_work_folder_keeps_ids_and_is_undone_exactly_by_rollback(later_home):
    release, before = current(later_home), query(later_home, "from customer_segments")
    info, promised = query(later_home, "from release_info").iloc[0], query(later_home, "from candidate_segments")
    assert "Freed" in berka("prune", home=later_home).ok()
    assert not list((later_home / "work").iterdir())

    berka("promote", home=later_home).ok()
    after = query(later_home, "from customer_segments")
    assert set(after.model_id) == {info.candidate_model_id}
    assert (after.segment_id == before.segment_id).mean() == pytest.approx(info.candidate_agreement)
    assert info.candidate_agreement > 0.6
    columns = ["segment_id", "segment_name", "population_size"]
    pd.testing.assert_frame_equal(query(later_home, "from segment_profiles")[columns], promised[columns])
    assert "Nothing differs" in berka("promote", home=later_home).ok()

    berka("rollback", home=later_home).ok()
    assert current(later_home) == release
    pd.testing.assert_frame_equal(query(later_home, "from customer_segments"), before)
    assert "rolled back" in berka("status", home=later_home).ok()
    berka("rollback", home=later_home).ok()
    assert "nothing to return to" in berka("rollback", home=later_home).failed(2)
    assert len(releases(later_home)) == 3


@pytest.mark.slow
def test_a_promotion_does_not_claim_reading_settings_that_it_did_not_apply(later_home, extract):
    berka("promote", home=new_home(later_home, "codes.purpose.DUCHOD = 'other'")).ok()
    assert json.loads((later_home / "current/manifest.json").read_text())["settings"]["codes"] == {}
    berka("run", extract, "--refit", home=later_home).ok()
    assert not query(later_home, "from customer_behavior_features").receives_pension.any()


@pytest.mark.slow
def test_an_id_is_never_used_again_even_after_a_rollback(later_home):
    def new_ids(k):
        old = set(query(later_home, "from segment_profiles").segment_id)
        berka("promote", home=new_home(later_home, f"model.k = {k}")).ok()
        assert query(later_home, "from segmentation_verdict").k_source[0] == "pinned"
        return set(query(later_home, "from segment_profiles").segment_id) - old

    first = new_ids(8)
    berka("rollback", home=later_home).ok()
    assert min(new_ids(9)) > max(first)


@pytest.mark.slow
def test_settings_that_define_the_model_stop_the_run_and_name_refit(later_home, extract):
    new_home(later_home, "model.k = 2\nmodel.features = ['average_inflow', 'has_card', 'balance_std']")
    message = berka("run", extract, home=later_home).failed()
    assert "k: unset -> 2" in message
    assert "--refit" in message
    assert failed_checks(later_home) == {"accounts.settings_match_the_model"}
    assert len(releases(later_home)) == 2
    berka("promote", home=later_home).ok()
    assert query(later_home, "from feature_diagnostics").feature.tolist() == [
        "average_inflow",
        "has_card",
        "balance_std",
    ]


@pytest.mark.slow
def test_a_new_name_and_outlier_share_apply_at_once_and_move_nobody(later_home, extract):
    before, moves = query(later_home, "from customer_segments"), query(later_home, "from segment_migration")
    berka("run", extract, home=new_home(later_home, "names.pension.name = '=Retired <b>'\noutliers.share = 0.2")).ok()
    after = query(later_home, "from customer_segments")
    pd.testing.assert_frame_equal(after.drop(columns="segment_name"), before.drop(columns="segment_name"))
    assert (after.segment_name == "=Retired <b>").equals(before.segment_name == "Pension-associated households")
    assert query(later_home, "from behavioral_outliers").isolation_forest_flag.mean() > 0.1
    assert query(later_home, "from segment_migration").accounts.equals(moves.accounts)
    assert "=Retired <b>" not in (later_home / "current/report.html").read_text()


def test_an_older_extract_adds_only_its_date_to_the_history(later_home, extract):
    before = tables_of(later_home, current(later_home))
    assert "adds its date to segment_history" in berka("run", extract, "--as-of", "1996-12-31", home=later_home).ok()
    after = tables_of(later_home, current(later_home))
    assert {name for name in before if not before[name].equals(after[name])} == {"segment_history", "release_info"}
    assert after["release_info"].as_of_date.equals(before["release_info"].as_of_date)
    assert after["segment_history"].as_of_date.astype(str).unique().tolist() == [
        "1996-12-31",
        "1997-12-31",
        "1998-12-31",
    ]


@pytest.mark.slow
def test_a_corrected_extract_replaces_its_date_and_earlier_releases_keep_what_they_said(later_home, tables, tmp_path):
    old = current(later_home)
    gone = tables["account"].query("date < '950101'").account_id.iloc[0]
    tables["card"] = tables["card"][tables["card"].disp_id != gone]
    corrected = {
        name: table[table.account_id != gone] if "account_id" in table else table for name, table in tables.items()
    }
    outcome = berka("run", write_extract(corrected, tmp_path / "corrected"), home=later_home)
    assert "Release 0003" in outcome.ok()
    assert query(later_home, f"from segment_history where account_id = {gone}").as_of_date.astype(str).tolist() == [
        "1997-12-31"
    ]
    assert query(later_home, "from segment_migration where movement = 'gone'").accounts.tolist() == [1]
    assert int(gone) in tables_of(later_home, old)["customer_segments"].account_id.tolist()
    assert "no longer in the extract" in berka("explain", gone, home=later_home).ok()


@pytest.mark.slow
def test_money_times_100_is_blocked_until_a_refit(later_home, tables, tmp_path):
    folder = write_extract(times_100(tables), tmp_path / "hellers")
    message = berka("run", folder, home=later_home).failed()
    assert all(word in message for word in ("average_inflow", "average_balance", "--refit"))
    assert failed_checks(later_home) == {"feature_drift.drift_is_tolerable"}
    assert len(releases(later_home)) == 2
    berka("run", folder, "--refit", home=later_home).ok()
    assert query(later_home, "from release_info").extract[0] == "hellers"


@pytest.mark.slow
def test_row_order_and_workers_change_no_table(published, tables, empty_home, tmp_path):
    folder = write_extract({name: t.sample(frac=1, random_state=0) for name, t in tables.items()}, tmp_path / "bank")
    settings = empty_home / "berka.toml"
    settings.write_text(settings.read_text().replace("workers = 1", "workers = 3"))
    berka("run", folder, "--as-of", "1997-12-31", home=empty_home).ok()
    expected = tables_of(published, current(published))
    for name, table in tables_of(empty_home, current(empty_home)).items():
        pd.testing.assert_frame_equal(
            *(t.drop(columns="published_at", errors="ignore") for t in (table, expected[name])), check_exact=True
        )


@pytest.mark.parametrize("keep_links", [True, False])
def test_a_copied_and_moved_home_works_and_leaves_the_original_alone(later_home, tmp_path, keep_links):
    moved = shutil.copytree(later_home, tmp_path / "copy", symlinks=keep_links).rename(tmp_path / "moved")
    berka("promote", home=moved).ok()
    assert query(moved, "from release_info").release_id[0] == current(moved) == releases(moved)[2]
    assert len(releases(later_home)) == 2


def test_a_damaged_release_is_not_built_upon_and_a_newer_format_is_not_misread(later_home):
    history, manifest = (
        later_home / "current/segment_history.parquet/1998-12-31.parquet",
        later_home / "current/manifest.json",
    )
    history.unlink()
    shutil.copy(history.with_name("1997-12-31.parquet"), history)
    assert "has changed since it was published" in berka("promote", home=later_home).failed()
    content = json.loads(manifest.read_text())
    manifest.unlink()
    manifest.write_text(json.dumps(content | {"format_version": 99}))
    assert "newer berka-pipeline" in berka("status", home=later_home).failed(2)
