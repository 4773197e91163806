import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from orchestration.config import package
from orchestration.extracts import fetch
from tests.support import berka, free_port


@pytest.fixture
def mirror(extract, tmp_path, monkeypatch):
    """A local server with a generated extract, whose checksums stand in for the real ones."""
    served = shutil.copytree(extract, tmp_path / "served")
    monkeypatch.setattr(fetch, "CHECKSUMS", {name: package.file_hash(served / name) for name in fetch.CHECKSUMS})
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield served, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_file_with_another_checksum_lands_nothing_and_a_second_try_completes(mirror, empty_home):
    served, url = mirror
    good = (served / "trans.asc").read_bytes()
    (served / "trans.asc").write_bytes(good[:-100])
    assert (
        "trans.asc does not give the file with the expected checksum"
        in berka("fetch", "--url", url, home=empty_home).failed()
    )
    assert not (empty_home / "extracts/berka").exists()
    (served / "trans.asc").write_bytes(good)
    assert "Petr Berka" in berka("fetch", "--url", url, home=empty_home).ok()
    assert (empty_home / "extracts/berka/trans.asc").read_bytes() == good


def test_changed_files_in_the_landing_area_are_not_overwritten(mirror, empty_home):
    berka("fetch", "--url", mirror[1], home=empty_home).ok()
    (empty_home / "extracts/berka/loan.asc").write_text("mine")
    assert "differs from the public files" in berka("fetch", "--url", mirror[1], home=empty_home).failed()
    assert (empty_home / "extracts/berka/loan.asc").read_text() == "mine"


def test_no_connection_is_a_sentence(empty_home):
    assert "Could not download" in berka("fetch", "--url", f"http://127.0.0.1:{free_port()}", home=empty_home).failed()
