"""The definitions inside someone else's Dagster."""

import re

import dagster as dg
import pytest

from orchestration.definitions import build_definitions
from tests.support import CHECKOUT, current, query, write_extract


@dg.asset
def report():
    """The host's own, with the name of one of ours."""
    raise AssertionError("the host's asset ran in our job")


@dg.op
def release(): ...


@dg.job
def rollback():
    release()


HOST = dg.Definitions(assets=[report], jobs=[rollback], executor=dg.multiprocess_executor)


@pytest.mark.slow
def test_the_publish_job_runs_among_a_hosts_assets_jobs_and_executor(empty_home, tables, tmp_path):
    write_extract(tables, empty_home / "extracts/jan")
    definitions = dg.Definitions.merge(HOST, build_definitions(empty_home, key_prefix="bank"))
    dg.Definitions.validate_loadable(definitions)
    assert {key.path[0] for key in definitions.resolve_all_asset_keys()} == {"bank", "report"}
    (tmp_path / "instance").mkdir()
    with dg.DagsterInstance.local_temp(str(tmp_path / "instance"), {"telemetry": {"enabled": False}}) as instance:
        instance.add_dynamic_partitions("bank_extracts", ["jan"])
        for job in ("bank_publish_extract", "bank_promote"):
            assert definitions.resolve_job_def(job).execute_in_process(instance=instance, partition_key="jan").success
        event = instance.get_latest_materialization_event(dg.AssetKey(["bank", "release"]))
    assert event.asset_materialization.metadata["release_id"].value == current(empty_home) == "0001-1998-12-31"


@pytest.mark.slow
def test_the_manuals_asset_and_check_work(later_home, monkeypatch):
    page = (CHECKOUT / "docs/extending.md").read_text("utf-8")
    (example,) = [code for code in re.findall(r"```python\n(.*?)```", page, re.S) if "build_definitions" in code]
    made = {}
    exec(example.replace("/srv/berka", str(later_home)), made)
    with dg.DagsterInstance.from_config(str(later_home / "dagster")) as instance:
        job = made["defs"].resolve_implicit_global_asset_job_def()
        keys = [key for key in made["defs"].resolve_all_asset_keys() if key.path[-1] == "campaign_list"]
        result = job.execute_in_process(instance=instance, asset_selection=keys)
        (event,) = result.get_asset_materialization_events()
        expected = len(query(later_home, "from customer_segments where segment_name like 'Pension%'"))
        assert event.event_specific_data.materialization.metadata["dagster/row_count"].value == expected > 0
        result = made["defs"].resolve_job_def("promote").execute_in_process(instance=instance)
    assert "no_segment_dominates" in {
        check.check_name for check in result.get_asset_check_evaluations() if check.passed
    }
