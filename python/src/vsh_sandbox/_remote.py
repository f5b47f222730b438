"""A shell that `vsh serve` keeps, with the methods of a local one."""

import io
import json
import os
import tarfile
import time
import urllib.parse
from collections.abc import Callable, Mapping
from http.client import HTTPResponse
from typing import Any

from ._backend import Pending, encode, wait
from ._http import Request, Server
from ._options import spell, to_bytes
from ._types import JSON, VshError

_NOTE = "# not in the diff: "


def _json(_: HTTPResponse, body: bytes) -> Any:
    return json.loads(body) if body else None


def _bytes(_: HTTPResponse, body: bytes) -> bytes:
    return body


def _is_listing(response: HTTPResponse) -> bool:
    return response.headers.get_content_type() == "application/json"


def _file(response: HTTPResponse, body: bytes) -> bytes:
    if _is_listing(response):
        raise VshError("io", "it is a folder")
    return body


def _listing(response: HTTPResponse, body: bytes) -> Any:
    if not _is_listing(response):
        raise VshError("io", "it is not a folder")
    return json.loads(body)["entries"]


def _diff(_: HTTPResponse, body: bytes) -> JSON:
    lines = body.decode(errors="replace").split("\n")
    return {
        "patch": "\n".join(line for line in lines if not line.startswith(_NOTE)),
        "notes": [line.removeprefix(_NOTE) for line in lines if line.startswith(_NOTE)],
    }


def _mcp_result(body: bytes) -> JSON:
    answer = json.loads(body)
    if "error" in answer:
        raise VshError("bad_request", answer["error"]["message"])
    result: JSON = answer["result"]
    return result


def _tool_result(_: HTTPResponse, body: bytes) -> JSON:
    result = _mcp_result(body)
    images = [{"mimeType": part["mimeType"], "base64": part["data"]} for part in result["content"] if part["type"] == "image"]
    return {
        "text": "".join(part["text"] for part in result["content"] if part["type"] == "text"),
        "structured": result.get("structuredContent"),
        "isError": result.get("isError", False),
        "image": images[0] if images else None,
    }


class Remote:
    def __init__(self, server: Server, shell_id: str, keep: bool) -> None:
        self.id: str | None = shell_id
        self._server = server
        self._path = "/shells/" + urllib.parse.quote(shell_id, safe="")
        self._keep = keep
        self._closed = False

    def _request(
        self,
        method: str,
        path: str,
        body: bytes | None = None,
        parse: Callable[[HTTPResponse, bytes], Any] = _json,
        **more: Any,
    ) -> Pending:
        if self._closed:
            raise VshError("closed", "the shell is closed")
        return Request(self._server, method, self._path + path, body, parse, **more)

    def start(self, method: str, params: JSON, data: bytes | None = None, stream: bool = False) -> Pending:
        match method:
            case "run":
                return self._run(params, data, stream)
            case "changes":
                return self._request("GET", "/changes", parse=lambda _, body: json.loads(body)["changes"])
            case "diff":
                return self._request("GET", "/diff", parse=_diff)
            case "status":
                return self._request("GET", "/status")
            case "history":
                return self._request("GET", "/history", parse=lambda _, body: json.loads(body)["history"])
            case "undo":
                return self._request("POST", "/undo", encode(params), lambda _, body: json.loads(body)["undone"])
            case "discard":
                return self._request("POST", "/discard", encode(params), repeatable=False)
            case "save":
                return self._request("GET", "/export", parse=_bytes)
            case "readFile":
                return self._request("GET", _file_route(params), parse=_file)
            case "readDir":
                return self._request("GET", _file_route(params), parse=_listing)
            case "writeFile":
                return self._request("PUT", _file_route(params), data)
            case "remove":
                return self._request("DELETE", _file_route(params), repeatable=False)
            case "tools":
                return self._mcp("tools/list", {}, lambda _, body: _mcp_result(body)["tools"])
            case "call":
                return self._mcp("tools/call", params, _tool_result)
            case "commit":
                raise VshError("bad_request", "a server never writes to its workspace; take the diff, or read the files")
        raise VshError("bad_request", f"a server's shell has no {method}")

    def _run(self, params: JSON, stdin: bytes | None, stream: bool) -> Pending:
        try:
            body = encode({**params, "stdin": (stdin or b"").decode()})
        except UnicodeDecodeError:
            raise VshError("bad_request", "a server takes only UTF-8 as stdin; write other bytes to a file") from None
        return self._request("POST", "/run", body, accept="text/event-stream" if stream else "application/json")

    def _mcp(self, method: str, params: JSON, parse: Callable[[HTTPResponse, bytes], Any]) -> Pending:
        body = encode({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        return self._request("POST", "/mcp", body, parse, accept="application/json, text/event-stream", repeatable=False)

    def fork(self) -> "Remote":
        return Remote(self._server, wait(self._request("POST", "/fork"))["id"], keep=False)

    def close(self) -> None:
        if self._closed:
            return
        try:
            if not self._keep:
                wait(self._request("DELETE", ""))
        except VshError as error:
            if error.code != "not_found":
                raise
        finally:
            self._closed = True
            self._server.close_idle()


def _file_route(params: JSON) -> str:
    """Escapes dots and slashes too, so that nothing on the way resolves them."""
    return "/files/" + urllib.parse.quote(to_bytes(params["path"]), safe="").replace(".", "%2E")


def open_remote(options: Mapping[str, Any], state: bytes | None, tools: JSON | None) -> Remote:
    settings = {name: value for name, value in options.items() if value is not None}
    token = settings.pop("token", None) or os.environ.get("VSH_TOKEN")
    if not token:
        raise VshError("bad_request", "a server needs a token; give one, or set VSH_TOKEN")
    server = Server(settings.pop("url"), token)
    keep = settings.pop("keep", False)
    if "commands" in settings:
        raise VshError("bad_request", "a server cannot run commands written in Python")
    if "id" in settings:
        return _attach(server, settings, state)

    files = settings.pop("files", {})
    if state is None:
        opening = Request(server, "POST", "/shells", encode(spell(settings) | (tools or {})), _json)
    else:
        opening = _import(server, settings, state, tools)
    shell = Remote(server, wait(opening)["id"], keep)
    try:
        if files and state is None:
            _upload(shell, files)
    except BaseException:
        shell.close()
        raise
    return shell


def _attach(server: Server, settings: JSON, state: bytes | None) -> Remote:
    if len(settings) > 1 or state is not None:
        raise VshError("bad_request", "a shell that the server has already takes no other settings")
    shell = Remote(server, settings["id"], keep=True)
    wait(shell._request("GET", ""))
    return shell


def _import(server: Server, settings: JSON, state: bytes, tools: JSON | None) -> Request:
    labels = settings.pop("labels", {})
    if settings or tools:
        raise VshError("bad_request", "a server loads a shell under its tenant's settings, and takes only labels")
    query = urllib.parse.urlencode([("label", f"{name}={value}") for name, value in labels.items()])
    return Request(server, "POST", f"/import?{query}", state, _json)


def _upload(shell: Remote, files: Mapping[str, str | bytes]) -> None:
    """Makes the files the shell's baseline, so that they are no change, as in a local shell."""
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for path, given in files.items():
            content = to_bytes(given)
            entry = tarfile.TarInfo(path)
            entry.size = len(content)
            entry.mode = 0o755 if content.startswith(b"#!") else 0o644
            entry.mtime = int(time.time())
            archive.addfile(entry, io.BytesIO(content))
    wait(shell._request("PUT", "/tar", data.getvalue()))
    wait(shell._request("PUT", "/baseline"))
