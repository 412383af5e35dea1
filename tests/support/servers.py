"""Loopback servers for tests: a scripted HTTP server, Radicale and sabre/dav."""

import json
import re
import shutil
import sqlite3
import subprocess
import threading
import uuid
from base64 import b64decode
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from socketserver import ThreadingMixIn
from urllib.parse import parse_qs, urlsplit
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server
from xml.etree.ElementTree import fromstring

import httpx
import pytest

PASSWORD = "s3cret pässword"
SABRE_AUTOLOADER = Path("/usr/share/php/Sabre/autoload.php")  # from the Debian package php-sabre-dav
_CALENDAR_QUERY = """<c:calendar-query xmlns:d="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav">
    <d:prop><c:calendar-data/></d:prop><c:filter><c:comp-filter name="VCALENDAR"/></c:filter></c:calendar-query>"""


@contextmanager
def run_server(server):
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
        server.server_close()


class ScriptedServer:
    """`response` is a body, (status, body), (status, body, headers), or a function of the request returning one."""

    def __init__(self):
        self.response, self.requests, self.url = (404, b""), [], ""
        self.release_event = threading.Event()  # requests block while it is clear
        self.release_event.set()

    def handle_request(self, request):
        request.body = request.rfile.read(int(request.headers.get("Content-Length", 0)))
        self.requests.append(request)
        self.release_event.wait()
        response = self.response(request) if callable(self.response) else self.response
        status, body, headers = (200, response, {}) if isinstance(response, bytes) else (*response, {})[:3]
        request.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            request.send_header(name, str(value))
        request.end_headers()
        request.wfile.write(body)


@pytest.fixture
def http_server():
    scripted_server = ScriptedServer()

    class Handler(BaseHTTPRequestHandler):
        def __getattr__(self, name):
            if name.startswith("do_"):
                return lambda: scripted_server.handle_request(self)
            raise AttributeError(name)

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.handle_error = lambda *_: None  # ignore clients that time out
    with run_server(server) as scripted_server.url:
        yield scripted_server
        scripted_server.release_event.set()


def build_forecast_response(lat=43.07, lon=-89.4, temperature=20.0):
    """Return an Open-Meteo response for the 48 hours from 2027-06-07."""
    times = [f"{datetime(2027, 6, 7) + timedelta(hours=hour):%Y-%m-%dT%H:%M}" for hour in range(48)]
    return {
        "latitude": lat,
        "longitude": lon,
        "utc_offset_seconds": -18000,
        "timezone": "America/Chicago",
        "hourly_units": {"temperature_2m": "°C"},
        "hourly": {"time": times, "temperature_2m": [temperature] * 48, "weather_code": [3] * 48},
    }


def get_requested_points(request):
    query = parse_qs(urlsplit(request.path).query)
    return list(zip(*(map(float, query[name][0].split(",")) for name in ("latitude", "longitude")), strict=True))


def respond_with_forecasts(request):
    responses = [build_forecast_response(*point) for point in get_requested_points(request)]
    return json.dumps(responses if len(responses) > 1 else responses[0]).encode()


class CalendarAccount:
    """A new account with one calendar. Its methods act as a second client, and bypass the hooks."""

    def __init__(self, url, hooks, user, home_path):
        self.url, self.user, self.hooks = url, user, hooks
        self.client = httpx.Client(base_url=f"{url}/{home_path}/", auth=(self.user, PASSWORD), verify=False)
        self.client.headers["User-Agent"] = "phone"
        self.create_calendar("personal")

    def create_calendar(self, name):
        self.client.request("MKCALENDAR", f"{name}/").raise_for_status()

    def delete_calendar(self, name):
        self.client.delete(f"{name}/").raise_for_status()

    def put(self, name, content, calendar="personal"):
        self.client.put(f"{calendar}/{name}.ics", content=content).raise_for_status()

    def delete(self, name, calendar="personal"):
        self.client.delete(f"{calendar}/{name}.ics").raise_for_status()

    def export_text(self, calendar="personal"):
        response = self.client.request("REPORT", f"{calendar}/", content=_CALENDAR_QUERY, headers={"Depth": "1"})
        return re.sub(r"\r?\n ", "", "\n".join(fromstring(response.content).itertext()))

    def list_titles(self, calendar="personal"):
        return sorted(line[8:] for line in self.export_text(calendar).splitlines() if line.startswith("SUMMARY:"))


@pytest.fixture(scope="session")
def radicale_server(tmp_path_factory):
    """Yield the URL and the hooks: by HTTP method, functions that intercept the requests of carassist."""
    from radicale import Application, config

    configuration = config.load()
    storage_directory = str(tmp_path_factory.mktemp("radicale"))
    options = {"auth": {"type": "none", "delay": "0"}, "storage": {"filesystem_folder": storage_directory}}
    configuration.update({**options, "rights": {"type": "owner_only"}}, "tests")
    application, hooks = Application(configuration), {}

    def authenticate_and_dispatch(request, start_response):
        credentials = b64decode(request.get("HTTP_AUTHORIZATION", "").removeprefix("Basic ")).decode()
        if credentials.partition(":")[2] != PASSWORD:
            start_response("401 Unauthorized", [("WWW-Authenticate", "Basic")])
            return []
        hook = request["HTTP_USER_AGENT"] != "phone" and hooks.get(request["REQUEST_METHOD"])
        return hook(application, request, start_response) if hook else application(request, start_response)

    class Server(ThreadingMixIn, WSGIServer):
        daemon_threads = True

    class SilentHandler(WSGIRequestHandler):
        def log_message(self, *_):
            pass

    with run_server(make_server("127.0.0.1", 0, authenticate_and_dispatch, Server, SilentHandler)) as url:
        yield url, hooks


@pytest.fixture
def radicale(radicale_server):
    user = f"driver{uuid.uuid4().hex[:8]}"
    account = CalendarAccount(*radicale_server, user, user)
    yield account
    account.hooks.clear()
    account.client.close()


@pytest.fixture(scope="session")
def sabre_server(tmp_path_factory):
    """Yield the URL of sabre/dav under PHP's built-in web server, and the path of its database."""
    if not (shutil.which("php") and SABRE_AUTOLOADER.exists()):
        pytest.skip("needs php-sabre-dav: run `make test-packages`")
    directory, support_directory = tmp_path_factory.mktemp("sabre"), Path(__file__).parent
    database_path, log_path = directory / "sabre.sqlite", directory / "php.log"
    with closing(sqlite3.connect(database_path)) as connection:
        connection.executescript((support_directory / "sabre.sql").read_text())
    environment = {"SABRE_AUTOLOADER": SABRE_AUTOLOADER, "SABRE_DATABASE": database_path, "SABRE_PASSWORD": PASSWORD}
    arguments = [
        shutil.which("php"),
        "-q",
        "-d",
        f"error_log={log_path}",
        "-S",
        "127.0.0.1:0",
        support_directory / "sabre.php",
    ]
    with subprocess.Popen(arguments, env=environment, cwd=directory, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://[\d.:]+", process.stderr.readline())[0], database_path
        finally:
            process.terminate()


@pytest.fixture
def sabre(sabre_server):
    """An account whose address is `{user}@example.org`. It has no hooks."""
    (url, database_path), user = sabre_server, f"driver{uuid.uuid4().hex[:8]}"
    with closing(sqlite3.connect(database_path)) as connection, connection:
        query = "INSERT INTO principals (uri, email) VALUES (?, ?)"
        connection.execute(query, (f"principals/{user}", f"{user}@example.org"))
    account = CalendarAccount(url, None, user, f"calendars/{user}")
    yield account
    account.client.close()
