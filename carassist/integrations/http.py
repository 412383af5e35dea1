"""The HTTP client for calendars and forecasts. A URL may be secret, so errors name the service instead."""

import logging
import time
from typing import Any, NamedTuple

import httpx

from carassist.core.errors import CarAssistError
from carassist.integrations.files import check_size

IDLE_TIMEOUT_SECONDS = 15.0
TOTAL_TIMEOUT_SECONDS = 300.0  # bounds a response that streams indefinitely

for _logger_name in ("httpx", "httpcore"):  # they log every URL below WARNING
    logging.getLogger(_logger_name).setLevel(logging.WARNING)


class HttpResponse(NamedTuple):
    status: int
    headers: httpx.Headers
    body: bytes

    @property
    def ok(self) -> bool:
        return httpx.codes.is_success(self.status)

    @property
    def status_text(self) -> str:
        """The status code and its standard reason phrase. The server's own phrase may contain the URL."""
        return f"{self.status} {httpx.codes.get_reason_phrase(self.status)}".strip()


class HttpClient:
    """A connection pool for one service, which error messages call `service`. The caller closes it."""

    def __init__(self, service: str, **client_options: Any) -> None:
        self.service = service
        self._client = httpx.Client(timeout=IDLE_TIMEOUT_SECONDS, headers={"User-Agent": "carassist"}, **client_options)

    def close(self) -> None:
        self._client.close()

    def request(self, method: str, url: str, query: dict[str, str] | None = None, **options: Any) -> HttpResponse:
        """Send a request and read the whole body. Raise CarAssistError on a transport error, timeout or size limit."""
        deadline, body = time.monotonic() + TOTAL_TIMEOUT_SECONDS, bytearray()
        try:
            # Merge rather than replace the query string, which may contain an API key.
            request_url = httpx.URL(url).copy_merge_params(query) if query else url
            with self._client.stream(method, request_url, **options) as response:
                for chunk in response.iter_bytes():
                    body += chunk
                    check_size(len(body), f"The response from {self.service}")
                    if time.monotonic() > deadline:
                        raise httpx.ReadTimeout("")
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            raise CarAssistError(f"Cannot reach {self.service}: {_describe_error(error)}.") from None
        return HttpResponse(response.status_code, response.headers, bytes(body))


def _describe_error(error: Exception) -> str:
    if isinstance(error, httpx.TimeoutException):
        return "the request timed out"
    if isinstance(error, httpx.ConnectError):
        return "its certificate is not trusted" if "CERTIFICATE" in str(error) else "there is no connection"
    if isinstance(error, httpx.UnsupportedProtocol | httpx.InvalidURL | ValueError):
        return "its URL is malformed"
    if isinstance(error, httpx.TooManyRedirects):
        return "too many redirects"
    return "the connection was interrupted"
