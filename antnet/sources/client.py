"""The one HTTP client: it says who it is, retries, waits when told to, and stops when refused."""

import io
import json
import math
import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from http.cookiejar import DefaultCookiePolicy
from pathlib import Path
from typing import Any

import requests
from urllib3 import Retry
from urllib3.exceptions import HTTPError, InvalidHeader

from antnet import __version__
from antnet.console import duration, meter, say
from antnet.errors import AntnetError
from antnet.files.atomic import replacing
from antnet.sources.addresses import web_host
from antnet.sources.records import one_line

USER_AGENT = f"antnet/{__version__} (ant genus classifier) {requests.utils.default_user_agent()}"
KEY_HEADER = "X-API-Key"
ATTEMPTS = 4
FIRST_PAUSE_SECONDS = 1.0
TIMEOUT_SECONDS = 30.0
SLOWEST_BYTES_A_SECOND = 1000
# A limit for each minute is waited out. A longer wait means that the day's quota is spent.
LONGEST_WAIT_SECONDS = 300
MEGABYTE = 10**6

_STORAGE_DENIAL = re.compile(rb"<Error>\s*<Code>(AccessDenied|NoSuchKey)</Code>")


class StopError(AntnetError):
    """The server wants no more requests for now."""


class FetchError(AntnetError):
    """One address failed, which says nothing about the others."""

    remedy = "check the address"

    def __init__(self, address: str, reason: str) -> None:
        super().__init__(f"Could not fetch {address} ({reason}); {self.remedy}.")
        self.reason = reason


class GoneError(FetchError):
    """The address does not hold what was wanted."""


class DeniedError(FetchError):
    """An object store's 403, which it gives both to a banned client and for an absent file."""


class TransientError(FetchError):
    remedy = "check the network, and run the command again to continue"


class _Session(requests.Session):
    def __init__(self) -> None:
        super().__init__()
        self.headers["User-Agent"] = USER_AGENT
        self.max_redirects = 5
        # Threads share the session, which is safe while nothing in it changes.
        self.cookies.set_policy(DefaultCookiePolicy(allowed_domains=[]))
        self.hooks["response"].append(_defuse_redirect)


def _defuse_redirect(response: requests.Response, **_: Any) -> None:
    """requests would send the key on to the new address, and read this body however long."""
    if response.is_redirect:
        response.request.headers.pop(KEY_HEADER, None)
        response.close()


class Client:
    """Threads that share a client wait together and stop together."""

    def __init__(self) -> None:
        self._session = _Session()
        self._stopped = threading.Event()
        self._why_stopped = ""
        self._quiet_until = 0.0

    def close(self) -> None:
        self._session.close()

    def stop(self, why: str) -> StopError:
        """Refuse all further requests, and end those that are waiting or reading."""
        self._why_stopped = self._why_stopped or why
        self._stopped.set()
        return StopError(self._why_stopped)

    def refused(self, host: str, reason: str) -> StopError:
        return self.stop(
            f"{host} refused the request ({reason}); ask its operator for access, then run the "
            "command again to continue."
        )

    def get(
        self, address: str, most_bytes: int, query: Mapping[str, str] | None = None, key: str = ""
    ) -> bytes:
        return self._retrying(
            address, lambda reply: b"".join(self._chunks(reply, most_bytes)), query, key
        )

    def save(self, address: str, most_bytes: int, path: Path) -> None:
        """Write a large file, with progress in megabytes."""

        def write(reply: requests.Response) -> None:
            megabytes = math.ceil((reply.raw.length_remaining or 0) / MEGABYTE)
            with (
                replacing(path) as partial,
                partial.open("wb") as file,
                meter("downloading (MB)", megabytes) as progress,
            ):
                for chunk in self._chunks(reply, most_bytes):
                    before = file.tell() // MEGABYTE
                    file.write(chunk)
                    if megabytes:
                        progress.advance(file.tell() // MEGABYTE - before)

        self._retrying(address, write, None, "")

    def _retrying[T](
        self,
        address: str,
        read: Callable[[requests.Response], T],
        query: Mapping[str, str] | None,
        key: str,
    ) -> T:
        headers = {KEY_HEADER: key} if key else {}
        pause = 0.0
        for attempt in range(ATTEMPTS):
            self._wait(pause)
            pause = FIRST_PAUSE_SECONDS * 2**attempt
            status = None
            try:
                with self._session.get(
                    address, params=query, headers=headers, timeout=TIMEOUT_SECONDS, stream=True
                ) as reply:
                    if (status := reply.status_code) == 200:
                        return read(reply)
                    reason = self._reason_to_retry(address, reply, key)
            except (ValueError, requests.TooManyRedirects) as error:
                raise GoneError(address, "an unusable address or redirect") from error
            except (requests.RequestException, HTTPError) as error:
                reason = _network_fault(error, was_answered=status is not None)
        if status == 429:
            raise self.stop(
                f"{web_host(address)} keeps refusing requests as too many ({reason}); "
                "run the command again later to continue."
            )
        raise TransientError(address, reason)

    def _reason_to_retry(self, address: str, reply: requests.Response, key: str) -> str:
        """Why a reply failed. Raise instead, if asking again soon would be useless or unwelcome."""
        status, host = reply.status_code, web_host(reply.url)
        body = io.BytesIO()
        with suppress(GoneError, HTTPError):
            body.writelines(self._chunks(reply, MEGABYTE))
        reason = f"HTTP {status}{_explanation(body.getvalue(), key)}"
        if status == 403 and _STORAGE_DENIAL.search(body.getvalue()):
            raise DeniedError(address, reason)
        if status == 401 and key:
            raise self.stop(f"{host} rejects the key ({reason}); correct ANTWEB_API_KEY.")
        if status in {401, 403}:
            raise self.refused(host, reason)
        if status < 500 and status not in {408, 429}:
            raise GoneError(address, reason)
        seconds = _retry_after(reply)
        if seconds > LONGEST_WAIT_SECONDS:
            cause = f"The quota at {host} is spent" if status == 429 else f"{host} is closed"
            raise self.stop(
                f"{cause} ({reason}); run the command again in {duration(seconds)} to continue."
            )
        if seconds:
            if time.monotonic() >= self._quiet_until:
                say(f"Waiting {duration(seconds)}, as {host} asks.")
            self._quiet_until = max(self._quiet_until, time.monotonic() + seconds)
        return reason

    def _wait(self, seconds: float) -> None:
        while not self._stopped.wait(seconds):
            if (seconds := self._quiet_until - time.monotonic()) <= 0:
                return
        raise StopError(self._why_stopped)

    def _chunks(self, reply: requests.Response, most_bytes: int) -> Iterator[bytes]:
        """The body as it arrives, so that neither a flood nor a trickle can go on for ever."""
        started, size = time.monotonic(), 0
        while chunk := reply.raw.read1(2**16, decode_content=True):
            size += len(chunk)
            if size > most_bytes:
                raise GoneError(reply.url, f"larger than {most_bytes // MEGABYTE:,} MB")
            if time.monotonic() - started > TIMEOUT_SECONDS + size / SLOWEST_BYTES_A_SECOND:
                raise requests.Timeout
            if self._stopped.is_set():
                raise StopError(self._why_stopped)
            yield chunk


def _network_fault(error: Exception, was_answered: bool) -> str:
    if isinstance(error, requests.exceptions.SSLError):
        return "no secure connection"
    if isinstance(error, requests.Timeout):
        return "timed out"
    return "cut short" if was_answered else "no connection"


def _explanation(body: bytes, key: str) -> str:
    """What an API says of its own error. A server may quote the key, so that is taken out."""
    try:
        said = str(json.loads(body)["error"])
    except ValueError, LookupError, TypeError:
        return ""
    return f": {one_line(said.replace(key, '<key>') if key else said).rstrip('.')}"


def _retry_after(reply: requests.Response) -> float:
    try:
        parser = Retry(retry_after_max=30 * 86400)
        return parser.parse_retry_after(reply.headers.get("Retry-After", "0"))
    except InvalidHeader, ValueError:
        return 0
