"""A minimal in-memory CalDAV server on loopback, fast enough for thousands of syncs."""

import itertools
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from xml.sax.saxutils import escape

EMPTY_MULTISTATUS = b'<multistatus xmlns="DAV:"/>'


class MemoryCalDavServer(ThreadingHTTPServer):
    """`intercept(method, path, process)` returns (status, body, headers), or None to close without a response."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self._etags = (f'"{number}"' for number in itertools.count())
        self.reset([])

    def reset(self, calendar_names):
        self.calendar_paths = [f"/{name}/" for name in calendar_names]
        self.resources = {}  # (ETag, iCalendar data) by path
        self.intercept = lambda method, path, process: process()

    def store_resource(self, path, content):
        self.resources[path] = next(self._etags), content

    def process_request_body(self, method, path, headers, body):
        etag, content = self.resources.get(path, (None, None))
        if method == "PROPFIND" and path in ("/", *self.calendar_paths):
            return _build_multistatus(self._describe(path, headers["Depth"] == "1"))
        if method == "REPORT":
            paths = re.findall("<d:href>(.*?)</d:href>", body.decode()) or self.resources
            return _build_multistatus(self._describe_members(path, paths, has_data=b"multiget" in body))
        if not etag and method != "PUT":
            return 404, b"", {}
        if method == "GET":
            return 200, content, {"ETag": etag}
        if headers.get("If-Match") != etag:  # also rejects "If-None-Match: *" on an existing resource
            return 412, b"", {}
        if method == "DELETE":
            del self.resources[path]
            return 204, b"", {}
        self.store_resource(path, body)
        return 201, b"", {"ETag": self.resources[path][0]}

    def _describe(self, path, has_members):
        if path != "/":
            return {path: "<resourcetype><c:calendar/></resourcetype>"} | (
                self._describe_members(path, self.resources, has_data=False) if has_members else {}
            )
        properties = {"/": "<resourcetype/><c:calendar-home-set><href>/</href></c:calendar-home-set>"}
        for calendar_path in self.calendar_paths if has_members else ():
            properties |= self._describe(calendar_path, has_members=False)
        return properties

    def _describe_members(self, calendar_path, paths, has_data):
        return {
            path: f"<getetag>{etag}</getetag>"
            + f"<c:calendar-data>{escape(data.decode())}</c:calendar-data>" * has_data
            for path in paths
            if path.startswith(calendar_path) and path in self.resources
            for etag, data in [self.resources[path]]
        }


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        response = self.server.intercept(
            self.command,
            self.path,
            lambda: self.server.process_request_body(self.command, self.path, self.headers, body),
        )
        if response is None:
            self.close_connection = True
            return
        status, content, headers = response
        self.send_response_only(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_PUT = do_DELETE = do_PROPFIND = do_REPORT = respond


def _build_multistatus(properties_by_path):
    responses = "".join(
        f"<response><href>{path}</href><propstat><prop>{properties}</prop>"
        "<status>HTTP/1.1 200 OK</status></propstat></response>"
        for path, properties in properties_by_path.items()
    )
    return (
        207,
        f'<multistatus xmlns="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav">{responses}</multistatus>'.encode(),
        {},
    )
