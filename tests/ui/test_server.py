"""Who may use the page, and what it makes of bad requests. No browser is needed."""

import http.client
import json
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import pytest
from support.commands import assert_refused, bigdebug
from support.diagnosing import stored

from bigdebug.runner.process import temporary
from bigdebug.ui.routes import application
from bigdebug.ui.server import listen, serving
from bigdebug.ui.session import Session


class Client:
    def __init__(self, address):
        self.url = urlsplit(address)

    def send(self, method, path, fields=None, prefix=None, **changed):
        """As the page itself would, but for the changed headers. None leaves one out."""
        headers = {
            "Host": self.url.netloc,
            "Origin": f"http://{self.url.netloc}" if method == "POST" else None,
            "Content-Type": "application/x-www-form-urlencoded",
        } | changed
        connection = http.client.HTTPConnection(self.url.hostname, self.url.port)
        try:
            given = {name: value for name, value in headers.items() if value}
            connection.request(
                method, (prefix or self.url.path) + path, urlencode(fields or {}), given
            )
            response = connection.getresponse()
            response.text = response.read().decode()
            return response
        finally:
            connection.close()

    def post(self, path, **fields):
        return json.loads(self.send("POST", path, fields).text)


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    folder = tmp_path_factory.mktemp("job")
    stored(folder, "sc.parallelize([1, 2, 7341]).map(abs).map(lambda x: 2 * x).collect()")
    return Session(str(folder / ".bigdebug"))


@pytest.fixture(scope="module")
def client(session):
    with serving(session, listen()) as address:
        yield Client(address)


def test_it_listens_on_loopback_alone():
    with listen() as listener:
        assert listener.getsockname()[0] == "127.0.0.1"


def test_each_server_has_a_long_token_of_its_own(session, client):
    with serving(session, listen()) as address:
        other = Client(address)
        assert len(other.url.path) > 32
        assert other.send("GET", "").status == 200
        assert other.send("GET", "", prefix=client.url.path).status == 403


def test_every_route_needs_the_token(session, client):
    rules = application(session).url_map.iter_rules()
    routes = [(rule.rule[1:], "POST" if "POST" in rule.methods else "GET") for rule in rules]
    assert len(routes) > 10
    for path, method in routes:
        for prefix in ("/", "/wrong/", client.url.path[:-2] + "/", "/%C3%A9/"):
            response = client.send(method, path, prefix=prefix)
            assert (response.status, "token" in response.text) == (403, True), (prefix, path)
    assert not session.closing.is_set()


@pytest.mark.parametrize("host", ["example.test", "127.0.0.1.example.test", "localhost@x.test"])
def test_another_host_header_is_refused(client, host):
    assert client.send("GET", "", Host=host).status == 403
    assert client.send("POST", "job", Host=host, Origin=f"http://{host}").status == 403


def test_a_forwarded_port_is_welcome(client):
    forwarded = {"Host": "localhost:8000", "Origin": "http://localhost:8000"}
    assert client.send("POST", "job", **forwarded).status == 200


@pytest.mark.parametrize("origin", [None, "null", "http://example.test", "http://127.0.0.1:1"])
def test_only_the_page_itself_may_run_code(client, tmp_path, origin):
    made = Path(temporary.folder(), tmp_path.name)  # any other write would go to scratch
    guard = {"trail": '[["all", null], 0]', "move": "where", "text": f"open({str(made)!r}, 'w')"}
    assert client.send("POST", "records", guard, Origin=origin).status == 403
    assert client.send("GET", "", Origin=origin).status == (403 if origin else 200)
    assert not made.exists()
    assert client.send("POST", "records", guard).status == 200
    assert made.exists()


def test_the_page_loads_nothing_from_elsewhere_and_cannot_be_framed(client):
    response = client.send("GET", "")
    policy = response.getheader("Content-Security-Policy")
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
    assert response.getheader("Referrer-Policy") == "same-origin"
    assert "://" not in response.text


@pytest.mark.parametrize(
    ("path", "fields", "words"),
    [
        ("records", {"trail": "{"}, "makes no sense"),
        ("records", {"trail": "[" * 100_000}, "makes no sense"),
        ("records", {"trail": '[["close", null], 0]'}, "does not exist"),
        ("records", {"trail": '[["step", "1"], 0]'}, "does not exist"),
        ("records", {"trail": '[["step", 99], 0]'}, "no such step"),
        ("records", {"trail": '[["all", null], ["over", null], 0]'}, "no “step over” from here"),
        ("records", {"trail": json.dumps([["all", None]] * 101 + [0])}, "over 100 moves"),
        ("records?run=nothing", {}, "There is no run nothing"),
        ("guards", {"step": 0, "text": "True"}, "The job has ended"),
        ("findings", {"oracle": "budget", "text": "1"}, "An oracle is"),
        ("findings", {"oracle": "test", "text": "value >"}, "does not parse"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_is_told_why(client, path, fields, words):
    assert words in client.post(path, **fields)["refusal"]


def test_each_call_on_a_line_has_its_own_breakpoint(client):
    assert client.send("GET", "").text.count('title="Breakpoint after map"') == 2


def test_the_report_is_saved_with_or_without_records(client):
    assert "7341" in client.send("GET", "report").text
    assert "7341" not in client.send("GET", "report?redact").text


@pytest.mark.slow
def test_the_command_refuses_an_empty_store_and_a_port_in_use(tmp_path):
    assert_refused(bigdebug("ui", cwd=tmp_path), "No run is stored")
    (tmp_path / "job.py").write_text("open('started', 'w')")
    with listen() as taken:
        port = taken.getsockname()[1]
        result = bigdebug("run", "--ui", "--port", port, "job.py", cwd=tmp_path)
    assert_refused(result, f"Cannot listen on port {port}")
    assert not (tmp_path / "started").exists()
