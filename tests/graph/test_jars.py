import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from affectgraph import StorageError
from affectgraph.graph.local.jars import Jar, fetch_jars

CONTENT = b"a jar"
JAR = Jar("org.example:thing:1.0:linux", len(CONTENT), hashlib.sha256(CONTENT).hexdigest())


@pytest.fixture
def mirror(tmp_path):
    served = tmp_path / "mirror" / JAR.address
    served.parent.mkdir(parents=True)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "mirror")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", served
        server.shutdown()


def test_a_damaged_jar_is_fetched_again(mirror, tmp_path):
    address, served = mirror
    served.write_bytes(CONTENT)
    (tmp_path / JAR.name).write_bytes(b"A JAR")
    fetch_jars(tmp_path, [JAR], address)
    assert (tmp_path / "thing-1.0-linux.jar").read_bytes() == CONTENT


@pytest.mark.parametrize(("content", "cause"), [(b"evil!", "checksum"), (None, "404")])
def test_a_failed_download_names_its_cause_and_leaves_nothing(mirror, tmp_path, content, cause):
    address, served = mirror
    if content:
        served.write_bytes(content)
    with pytest.raises(StorageError, match=cause):
        fetch_jars(tmp_path / "jars", [JAR], address)
    assert not list((tmp_path / "jars").glob("*.jar*"))
