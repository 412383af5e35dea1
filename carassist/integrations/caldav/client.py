"""A CalDAV client (RFC 4791). Every write is conditional, so it never overwrites or deletes an unseen version.

The `caldav` library is not used: in version 3.7 its `delete()` succeeds with a stale ETag, which would destroy a change
made on another device.
"""

import ipaddress
import re
from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote, urljoin, urlsplit
from xml.etree.ElementTree import Element, ParseError, fromstring
from xml.sax.saxutils import escape

import httpx

from carassist.core.errors import CarAssistError
from carassist.integrations.http import HttpClient, HttpResponse
from carassist.storage.calendar.server_state import CalendarCollection

MULTIGET_BATCH_SIZE = 200  # events fetched in one request
MAX_REDIRECT_COUNT = 6
MAX_CONSECUTIVE_ITEM_FAILURES = 10  # then the whole calendar counts as failed

_NAMESPACES = {"d": "DAV:", "c": "urn:ietf:params:xml:ns:caldav"}
_XMLNS = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in _NAMESPACES.items())
_PROPFIND_BODY = f"""<d:propfind {_XMLNS}><d:prop><d:resourcetype/><d:displayname/><d:current-user-principal/>
    <c:calendar-home-set/><c:supported-calendar-component-set/><d:current-user-privilege-set/>
    <c:calendar-user-address-set/></d:prop></d:propfind>"""
_MEMBER_QUERY_BODY = f"<d:propfind {_XMLNS}><d:prop><d:getetag/></d:prop></d:propfind>"
_ETAG_QUERY_BODY = f"""<c:calendar-query {_XMLNS}><d:prop><d:getetag/></d:prop><c:filter>
    <c:comp-filter name="VCALENDAR"><c:comp-filter name="VEVENT"/></c:comp-filter></c:filter></c:calendar-query>"""
_MULTIGET_BODY = f"""<c:calendar-multiget {_XMLNS}>
    <d:prop><d:getetag/><c:calendar-data/></d:prop>{{}}</c:calendar-multiget>"""
_WRITE_PRIVILEGES = {f"{{DAV:}}{privilege}" for privilege in ("all", "write", "bind")}
_MISSING_STATUSES = (httpx.codes.NOT_FOUND, httpx.codes.GONE)
# Servers pass these through from event texts: C0 controls, U+FFFE and U+FFFF, and references to them.
_INVALID_XML_PATTERN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|&#(?:x[fF]{3}[eEfF]|6553[45]);")


class Account(NamedTuple):
    home_url: str  # ends with a slash
    calendars: list[CalendarCollection]  # those that hold events
    unreadable_urls: list[str]  # members of the home that the server failed to describe; they may be calendars
    addresses: list[str]  # the user's, as calendar-user-address-set and the user name give them


class PreconditionFailedError(Exception):
    """The resource on the server is not the version that the write was based on."""


class WriteRejectedError(Exception):
    """The server rejected one write. The message is the HTTP status or another short reason."""


class _QueryFailedError(CarAssistError):
    """The server answered a query with an error status or an unusable body."""


class CalDavClient:
    def __init__(self, url: str, user: str | None, password: str | None) -> None:
        self._configured_url, self._credentials = url, (user, password or "") if user else None
        self._auth: httpx.Auth | None = httpx.BasicAuth(*self._credentials) if self._credentials else None
        self._http = HttpClient("the calendar server")

    def close(self) -> None:
        self._http.close()

    def discover_account(self) -> Account:
        """Find the calendars. The configured URL may be a server or a calendar."""
        addresses = [self._credentials[0]] if self._credentials else []
        for url in (self._configured_url, urljoin(self._configured_url, "/.well-known/caldav")):
            for _ in range(2):  # the second iteration queries the user's principal
                if not (responses := self._query("PROPFIND", url, _PROPFIND_BODY, depth=0, allow_missing=True)):
                    break
                url, element = responses[0]
                principal = _find_text(element, "d:current-user-principal/d:href")
                if calendar := _parse_collection(url, element):
                    if principal:
                        addresses += self._fetch_addresses(urljoin(url, principal))
                    return Account(calendar.url, [calendar], [], addresses)
                if home_url := _find_text(element, "c:calendar-home-set/d:href"):
                    if not (own_addresses := _parse_addresses(element)) and principal:
                        own_addresses = self._fetch_addresses(urljoin(url, principal))
                    return self._list_home(_with_trailing_slash(urljoin(url, home_url)), addresses + own_addresses)
                if not principal:
                    break
                url = urljoin(url, principal)
        raise CarAssistError("No CalDAV calendar was found at caldav_url. Check the URL in your calendar's settings.")

    def is_deleted(self, url: str) -> bool:
        """Return whether the server states that there is no collection at `url`."""
        _, response = self._send_request("PROPFIND", url, _MEMBER_QUERY_BODY.encode(), _build_query_headers(0))
        return response.status in _MISSING_STATUSES

    def list_etags(self, calendar: CalendarCollection, expected_urls: Set[str], confirm_empty: bool) -> dict[str, str]:
        """Return the ETag of each event in `calendar`, by URL. Raise CarAssistError if the listing is incomplete.

        A second kind of listing must confirm the absence of any of the unescaped `expected_urls`. With `confirm_empty`,
        it also replaces an empty listing, and may then include tasks.
        """
        resources = self._query("REPORT", calendar.url, _ETAG_QUERY_BODY, depth=1)
        etags = _get_member_etags(resources, calendar)
        if (absent_urls := expected_urls - set(map(unquote, etags))) or (confirm_empty and not etags):
            resources = self._query("PROPFIND", calendar.url, _MEMBER_QUERY_BODY, depth=1)
            member_etags = _get_member_etags(resources, calendar)
            has_root = len(resources) > len(member_etags)
            if not has_root or not absent_urls.isdisjoint(map(unquote, member_etags)):
                raise CarAssistError("The server's list of its events is incomplete.")
            return etags or member_etags
        return etags

    def fetch_events(
        self, calendar: CalendarCollection, urls: Sequence[str], errors: list[str]
    ) -> Iterator[tuple[str, str, str | bytes]]:
        """Yield (URL, ETag, iCalendar data) for each of `urls` that still exists. Add unreadable items to `errors`."""
        failure_count = 0
        for offset in range(0, len(urls), MULTIGET_BATCH_SIZE):
            remaining = {unquote(url): url for url in urls[offset : offset + MULTIGET_BATCH_SIZE]}
            paths = "".join(f"<d:href>{escape(urlsplit(url).path)}</d:href>" for url in remaining.values())
            try:
                resources = self._query("REPORT", calendar.url, _MULTIGET_BODY.format(paths), depth=1)
            except _QueryFailedError:  # one item can fail the whole batch
                resources = []
            for url, element in resources:
                if (text := _find_text(element, "c:calendar-data")) and remaining.pop(unquote(url), ""):
                    yield url, _find_text(element, "d:getetag"), text
            for url in remaining.values():
                _, response = self._send_request("GET", url, b"", {"Accept-Encoding": "identity"})  # keeps the ETag
                failure_count = 0 if response.ok or response.status in _MISSING_STATUSES else failure_count + 1
                if response.ok:
                    yield url, response.headers.get("ETag", ""), response.body
                elif failure_count > MAX_CONSECUTIVE_ITEM_FAILURES:
                    raise CarAssistError(f"CalDAV GET failed with status {response.status_text}.")
                elif failure_count:
                    name = unquote(url.rpartition("/")[2])
                    errors.append(f"The item {name} in {calendar.name} could not be read ({response.status_text}).")

    def create_event(self, url: str, content: bytes) -> str | None:
        return self._put(url, content, {"If-None-Match": "*"})

    def replace_event(self, url: str, content: bytes, etag: str) -> str | None:
        return self._put(url, content, {"If-Match": etag})

    def delete_event(self, url: str, etag: str) -> None:
        _, response = self._send_request("DELETE", url, b"", {"If-Match": etag})
        if response.status not in _MISSING_STATUSES:
            _check_write(response)

    def _list_home(self, home_url: str, addresses: list[str]) -> Account:
        members = self._query("PROPFIND", home_url, _PROPFIND_BODY, depth=1)
        calendars = sorted(filter(None, (_parse_collection(*member) for member in members)))
        unreadable_urls = [_with_trailing_slash(url) for url, element in members if not _has_resource_type(element)]
        return Account(home_url, calendars, [url for url in unreadable_urls if url != home_url], addresses)

    def _fetch_addresses(self, principal_url: str) -> list[str]:
        resources = self._query("PROPFIND", principal_url, _PROPFIND_BODY, depth=0, allow_missing=True)
        return [address for _, element in resources for address in _parse_addresses(element)]

    def _put(self, url: str, content: bytes, condition: dict[str, str]) -> str | None:
        """PUT `content` and return the new ETag, or None: a server omits it when it has altered the event."""
        _, response = self._send_request(
            "PUT", url, content, {"Content-Type": "text/calendar; charset=utf-8", **condition}
        )
        _check_write(response)
        return response.headers.get("ETag")

    def _query(
        self, method: str, url: str, body: str, *, depth: int, allow_missing: bool = False
    ) -> list[tuple[str, Element]]:
        """Return (URL, response element) for each resource of a multistatus response.

        With `allow_missing`, another status below 429, or 501, gives an empty list.
        """
        content = f'<?xml version="1.0" encoding="utf-8"?>{body}'.encode()
        url, response = self._send_request(method, url, content, _build_query_headers(depth))
        if response.status != httpx.codes.MULTI_STATUS:
            if allow_missing and (response.status < 429 or response.status == httpx.codes.NOT_IMPLEMENTED):
                return []
            raise _QueryFailedError(f"CalDAV {method} failed with status {response.status_text}.")
        root = _parse_xml(response.body)
        responses = root.findall("d:response", _NAMESPACES)
        # Treating a truncated listing as complete would delete the missing events locally.
        if root.tag != "{DAV:}multistatus" or any(" 507" in _find_text(element, "d:status") for element in responses):
            raise _QueryFailedError(f"The response to CalDAV {method} is malformed or truncated.")
        return [(urljoin(url, element.findtext("d:href", "", _NAMESPACES).strip()), element) for element in responses]

    def _send_request(self, method: str, url: str, content: bytes, headers: dict[str, str]) -> tuple[str, HttpResponse]:
        """Return the final URL and response. Redirects are followed here, as httpx would change `method` to GET."""
        for _ in range(MAX_REDIRECT_COUNT):
            if self._credentials and not can_send_password(url, self._configured_url):
                raise CarAssistError("The password would be sent unencrypted. Set caldav_url to an https URL.")
            response = self._http.request(method, url, content=content, headers=headers, auth=self._auth)
            if httpx.codes.is_redirect(response.status) and "Location" in response.headers:
                url = urljoin(url, response.headers["Location"])
            elif response.status != httpx.codes.UNAUTHORIZED:
                return url, response
            elif not self._credentials:
                raise CarAssistError("The calendar server requires a user name and password. Run: carassist setup")
            elif isinstance(self._auth, httpx.BasicAuth) and "Digest " in response.headers.get("WWW-Authenticate", ""):
                self._auth = httpx.DigestAuth(*self._credentials)
            else:
                raise CarAssistError("The calendar server refused the user name or password.")
        raise CarAssistError(
            f"CalDAV {method} did not complete after {MAX_REDIRECT_COUNT} redirects; check caldav_url."
        )


def can_send_password(url: str, configured_url: str) -> bool:
    """Allow HTTPS anywhere, and HTTP only to the origin of `configured_url` if its host is on a local network."""
    parts, configured_parts = urlsplit(url), urlsplit(configured_url)
    if parts.scheme == "https":
        return True
    host = parts.hostname or ""
    try:
        is_local = not ipaddress.ip_address(host).is_global
    except ValueError:
        is_local = "." not in host or host.endswith((".local", ".lan", ".internal", ".home.arpa"))
    return is_local and (parts.scheme, parts.netloc) == (configured_parts.scheme, configured_parts.netloc)


def _build_query_headers(depth: int) -> dict[str, str]:
    return {"Depth": str(depth), "Content-Type": "application/xml; charset=utf-8"}


def _parse_xml(body: bytes) -> Element:
    """Parse `body`, with U+FFFD for each character that XML forbids. Return an empty element if it is malformed."""
    with suppress(ParseError):
        return fromstring(body)
    with suppress(ParseError):
        return fromstring(_INVALID_XML_PATTERN.sub("\ufffd", body.decode(errors="replace")))
    return Element("")


def _get_member_etags(resources: list[tuple[str, Element]], calendar: CalendarCollection) -> dict[str, str]:
    return {
        url: _find_text(element, "d:getetag")
        for url, element in resources
        if unquote(_with_trailing_slash(url)) != calendar.key
    }


def _has_resource_type(element: Element) -> bool:
    return any(
        propstat.find("d:prop/d:resourcetype", _NAMESPACES) is not None and " 200" in _find_text(propstat, "d:status")
        for propstat in element.iterfind("d:propstat", _NAMESPACES)
    )


def _parse_addresses(element: Element) -> list[str]:
    hrefs = (href.text or "" for href in element.iterfind(".//c:calendar-user-address-set/d:href", _NAMESPACES))
    return [href.strip() for href in hrefs if href.strip().lower().startswith("mailto:")]


def _check_write(response: HttpResponse) -> None:
    if response.status == httpx.codes.PRECONDITION_FAILED:
        raise PreconditionFailedError
    if not response.ok:
        raise WriteRejectedError(response.status_text)


def _parse_collection(url: str, element: Element) -> CalendarCollection | None:
    component_names = [
        component.get("name")
        for component in element.iterfind(".//c:supported-calendar-component-set/c:comp", _NAMESPACES)
    ]
    if element.find(".//d:resourcetype/c:calendar", _NAMESPACES) is None or (
        component_names and "VEVENT" not in component_names
    ):
        return None
    privileges = {privilege.tag for privilege in element.iterfind(".//d:privilege/*", _NAMESPACES)}
    name = _find_text(element, "d:displayname") or url.rstrip("/").rpartition("/")[2]
    return CalendarCollection(_with_trailing_slash(url), name, not privileges or bool(privileges & _WRITE_PRIVILEGES))


def _find_text(element: Element, path: str) -> str:
    return element.findtext(f".//{path}", "", _NAMESPACES).strip()


def _with_trailing_slash(url: str) -> str:
    return url.rstrip("/") + "/"
