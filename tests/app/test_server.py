"""Whom the server answers, and how it starts and ends."""

import re
import signal
import socket
import stat
import sys
import time
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

import pytest

from tests.app.driving import started_server

CSV = b"sex,hired\n" + b"F,1\nF,0\nM,1\nM,1\nM,0\n" * 20
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="this reads Linux's table of processes")


def test_the_address_is_on_loopback_with_a_long_secret(server):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[\w-]{32}/", server.address)
    assert server.ask("").status == 200


@on_linux
def test_it_listens_on_loopback_only(server):
    sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    listening = [row[1] for row in sockets if row[1].endswith(f":{server.port:04X}") and row[3] == "0A"]
    assert listening == [f"0100007F:{server.port:04X}"]


def test_it_answers_only_to_its_secret_and_its_own_host_name(server):
    secret = server.root.strip("/")
    for path in ("/", "/static/page.css", f"/{secret[:-1]}/", f"/{secret}x/", f"/{secret.swapcase()}/", "/%C3%A9/"):
        refusal = server.ask(path)
        assert (refusal.status, secret in refusal.text) == (403, False)
    hosts = {f"localhost:{server.port}": 200, f"other.invalid:{server.port}": 403, "127.0.0.1": 403}
    assert {host: server.ask("", headers={"Host": host}).status for host in hosts} == hosts


def test_every_answer_has_a_strict_policy_and_gives_no_referrer(server):
    for path in ("", "static/page.js", "audit/unknown/", "/"):
        answer = server.ask(path)
        policy = answer.getheader("Content-Security-Policy")
        assert (policy.startswith("default-src 'none'"), "unsafe" in policy) == (True, False)
        assert (answer.getheader("Referrer-Policy"), answer.getheader("Set-Cookie")) == ("no-referrer", None)


@pytest.mark.parametrize(
    ("path", "header", "status", "words"),
    [
        ("upload", ("Content-Length", "41000000"), 413, "40 MB"),
        ("example", ("Content-Length", "2000000"), 413, "1 MB"),
        ("upload", ("Transfer-Encoding", "chunked"), 411, "length"),
    ],
)
def test_a_body_past_the_limit_is_refused_before_any_of_it_is_sent(server, path, header, status, words):
    connection = HTTPConnection("127.0.0.1", server.port, timeout=30)
    connection.putrequest("POST", server.root + path)
    connection.putheader(*header)
    connection.endheaders()
    answer = connection.getresponse()
    assert (answer.status, words in answer.read().decode()) == (status, True)


def test_an_upload_stays_in_the_private_folder_whatever_its_name(server):
    for name in ("../../outside.csv", "..\\\\..\\\\outside.csv", ".."):
        assert server.upload(name, CSV).status == 303
    [private] = server.scratch.iterdir()
    assert {path.parents[1] for path in server.scratch.rglob("outside.csv")} == {private}
    assert sys.platform == "win32" or stat.S_IMODE(private.stat().st_mode) == 0o700
    assert "Cannot keep a copy" in server.upload("x" * 300, CSV).text


def finished(server, address):
    while "true" in server.ask(f"{address}progress").text:
        time.sleep(0.05)
    return server.ask(address).text


def test_a_plain_form_runs_an_audit_and_cannot_name_a_path(server, tmp_path):
    finished(server, address := server.upload("plain.csv", CSV).getheader("Location"))
    fields = {"_is_read": "true", "_action": "run", "sensitive": "sex", "decision": "hired"}
    fields |= {"report": tmp_path / "written.html", "files": tmp_path / "absent.csv"}
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    address = server.ask(address, urlencode(fields), form).getheader("Location")
    report = server.ask(re.search(r'<iframe[^>]* src="([^"]+)"', finished(server, address))[1])
    assert "about 100 people" in report.text
    assert "sandbox" in report.getheader("Content-Security-Policy")
    assert str(tmp_path) not in server.ask(f"{address}download/toml").text
    assert list(tmp_path.iterdir()) == []
    assert [server.ask(f"{address}download/{what}").status for what in ("data", "csv")] == [404, 404]


def is_running(pid):
    status = Path(f"/proc/{pid}/stat")
    return status.exists() and status.read_text().split()[2] != "Z"


@on_linux
@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_uploads_and_children_go_when_it_is_stopped(tmp_path, ending):
    with started_server(tmp_path) as server:
        server.upload("people.csv", CSV)
        assert len(list(tmp_path.rglob("people.csv"))) == len(children := server.children()) == 1
        server.process.send_signal(getattr(signal, ending))
        assert server.process.wait(30) == 0
    assert (list(tmp_path.iterdir()), is_running(children[0])) == ([], False)


def test_a_port_in_use_is_bad_input(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run(f"app --no-browser --port {taken.getsockname()[1]}")
    assert (done.code, done.out, "--port 0" in done.err) == (2, "", True)


def test_the_browser_is_opened_at_the_printed_address(run, monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: time.sleep(0.2))
    assert [run("app").out.strip()] == opened
    assert (run("app --no-browser").code, len(opened)) == (0, 1)
