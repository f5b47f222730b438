"""Requests to `vsh serve`, with retries."""

import contextlib
import http.client
import json
import select
import socket
import threading
import urllib.parse
import uuid
from collections.abc import Callable
from typing import Any

from ._types import Chunk, VshError

ATTEMPTS = 5
CONNECT_SECONDS = 30


class Server:
    """An address and a token, with the connections that are idle."""

    def __init__(self, url: str, token: str) -> None:
        self._address = urllib.parse.urlsplit(url)
        if self._address.scheme not in ("http", "https") or not self._address.hostname:
            raise VshError("bad_request", "url must start with http:// or https://")
        self.prefix = self._address.path.rstrip("/").removesuffix("/v1") + "/v1"
        self.authorization = f"Bearer {token.strip()}"
        self.name = self._address.hostname
        self._idle: list[http.client.HTTPConnection] = []

    def connect(self) -> http.client.HTTPConnection:
        with contextlib.suppress(IndexError):
            while True:
                connection = self._idle.pop()
                if _is_open(connection):
                    return connection
                connection.close()
        kind = http.client.HTTPSConnection if self._address.scheme == "https" else http.client.HTTPConnection
        connection = kind(self.name, self._address.port, timeout=CONNECT_SECONDS)
        connection.connect()
        connection.sock.settimeout(None)  # a run may be silent for as long as its limit
        connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        return connection

    def keep(self, connection: http.client.HTTPConnection) -> None:
        self._idle.append(connection)

    def close_idle(self) -> None:
        with contextlib.suppress(IndexError):
            while True:
                self._idle.pop().close()


def _is_open(connection: http.client.HTTPConnection) -> bool:
    """An idle connection has nothing to read, unless the server has closed it."""
    try:
        return connection.sock is not None and not select.select([connection.sock], [], [], 0)[0]
    except ValueError:  # the descriptor is too high for select
        return False


class Request:
    """Is sent when its answer is first waited for. `parse` turns the response and its body into that answer.

    Every attempt has the same idempotency key, so a run happens once however often it is sent. A request that is not
    `repeatable` is tried again only if the server cannot have acted on it.
    """

    def __init__(
        self,
        server: Server,
        method: str,
        path: str,
        body: bytes | None,
        parse: Callable[[http.client.HTTPResponse, bytes], Any],
        *,
        accept: str = "*/*",
        repeatable: bool = True,
    ) -> None:
        self._server = server
        self._method = method
        self._path = server.prefix + path
        self._body = body
        self._parse = parse
        self._repeatable = repeatable
        self._headers = {
            "Authorization": server.authorization,
            "Idempotency-Key": str(uuid.uuid4()),
            "Accept": accept,
            "Content-Type": "application/json",
        }
        self._cancelled = threading.Event()
        self._lock = threading.Lock()  # so that a connection that has been given back is never cut
        self._connection: http.client.HTTPConnection | None = None
        self._events: http.client.HTTPResponse | None = None

    def next(self) -> Chunk | Any:
        attempt = 1
        while self._events is None:
            try:
                return self._attempt()
            except _Retry as retry:
                if attempt == ATTEMPTS:
                    raise retry.error from None
                self._cancelled.wait(retry.after or 0.1 * 2**attempt)
                attempt += 1
        return self._next_event(self._events)

    def _attempt(self) -> Chunk | Any:
        connection = None
        try:
            connection = self._connection = self._server.connect()
            if self._cancelled.is_set():
                raise ConnectionAbortedError
            connection.request(self._method, self._path, self._body, self._headers)
            response = connection.getresponse()
            if response.status == 200 and response.headers.get_content_type() == "text/event-stream":
                self._events = response
                return self._next_event(response)
            body = response.read()
        except (OSError, http.client.HTTPException) as cause:
            error = self._lost(cause)
            if self._cancelled.is_set() or (connection is not None and not self._repeatable):
                raise error from cause
            raise _Retry(error) from cause
        self._give_back()
        if response.status < 300:
            return self._parse(response, body)
        error = _refusal(response, body)
        if response.status == 429 or (response.status == 503 and self._repeatable):
            after = response.headers.get("Retry-After", "")
            raise _Retry(error, min(int(after), 30) if after.isdecimal() else 0)
        raise error

    def _next_event(self, response: http.client.HTTPResponse) -> Chunk | Any:
        name = ""
        try:
            while not (line := response.readline().decode()).startswith("data: "):
                if not line:
                    raise ConnectionResetError("the answer was cut short")
                if line.startswith("event: "):
                    name = line.removeprefix("event: ").strip()
            data = json.loads(line.removeprefix("data: "))
            if name == "stdout" or name == "stderr":
                return Chunk("stdout" if name == "stdout" else "stderr", data["text"])
            response.read()
        except (OSError, ValueError, http.client.HTTPException) as cause:
            raise self._lost(cause) from cause
        self._give_back()
        if name == "error":
            raise VshError(data["code"], data["error"])
        return data

    def _give_back(self) -> None:
        with self._lock:
            connection, self._connection = self._connection, None
        if connection is not None:
            self._server.keep(connection)

    def _lost(self, cause: Exception) -> VshError:
        with self._lock:
            connection, self._connection = self._connection, None
        if connection is not None:
            connection.close()
        if self._cancelled.is_set():
            return VshError("canceled", "the call was cancelled")
        return VshError("unreachable", f"no answer from {self._server.name}: {cause}")

    def cancel(self) -> None:
        self._cancelled.set()
        with self._lock, contextlib.suppress(OSError):
            if self._connection is not None and self._connection.sock is not None:
                self._connection.sock.shutdown(socket.SHUT_RDWR)  # the server then ends the run, and undoes it


class _Retry(Exception):
    def __init__(self, error: VshError, after: float = 0) -> None:
        self.error = error
        self.after = after


def _refusal(response: http.client.HTTPResponse, body: bytes) -> VshError:
    try:
        failure = json.loads(body)
        return VshError(failure["code"], failure["error"])
    except (ValueError, KeyError, TypeError):  # it comes from a proxy
        return VshError("unreachable", f"the server answered {response.status} {response.reason}")
