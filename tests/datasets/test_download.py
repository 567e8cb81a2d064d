import hashlib
import io
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from scipy.io import savemat

from benchmark.datasets import DataMissing, fetch, load
from benchmark.datasets.card import Pin, cards
from benchmark.datasets.download import matches

x1, x2 = np.random.default_rng(0).random((2, 600, 4))
savemat(buffer := io.BytesIO(), {"x1": x1, "x2": x2, "gt": np.arange(600) % 10})
BODY = buffer.getvalue()


@pytest.fixture
def mirrors(monkeypatch):
    """Points cub's card at paths of a loopback server, and returns the list of requests that it gets."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path[1:])
            self.send_response(404 if self.path == "/absent" else 200)
            self.send_header("Content-Length", str(len(BODY)))
            self.end_headers()
            self.wfile.write({"/good": BODY, "/wrong": BODY[::-1], "/cut": BODY[:100]}.get(self.path, b""))

    def point(*paths):
        urls = tuple(f"http://127.0.0.1:{server.server_port}/{path}" for path in paths)
        pin = Pin("cub.mat", f"sha256:{hashlib.sha256(BODY).hexdigest()}", urls)
        card = cards()["cub"]
        monkeypatch.setitem(cards(), "cub", replace(card, sources=(replace(card.sources[0], files=(pin,)),)))
        return requests

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield point
        server.shutdown()


def test_nothing_is_downloaded_unasked_or_twice(mirrors):
    requests = mirrors("good")
    with pytest.raises(DataMissing):
        load("cub")
    assert requests == []
    assert load("cub", download=True).n_samples == 600
    assert fetch("CUB")[0].read_bytes() == BODY
    assert requests == ["good"]


def test_mirrors_are_tried_in_turn(mirrors, cache):
    requests = mirrors("absent", "wrong", "cut", "good", "spare")
    assert fetch("cub") == list((cache / "cub").iterdir())
    assert requests == ["absent", "wrong", "cut", "good"]


@pytest.mark.parametrize(("path", "cause"), [("absent", "404"), ("wrong", "wrong checksum"), ("cut", "was cut")])
def test_a_failed_download_names_its_cause_and_leaves_no_file(path, cause, mirrors, cache):
    mirrors(path)
    with pytest.raises(DataMissing, match=cause):
        fetch("cub")
    assert not list((cache / "cub").iterdir())


def test_a_git_blob_id_is_what_git_hash_object_prints(tmp_path):
    (tmp_path / "file").write_bytes(b"hello\n")
    assert matches(tmp_path / "file", Pin("file", "git-blob:ce013625030ba8dba906f756967f9e9ca394464a", ()))
