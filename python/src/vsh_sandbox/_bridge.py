"""The child process that holds all local shells. The Go package bridge describes the protocol.

It ends when its standard input does, so it cannot outlive this process, however that dies.
"""

import atexit
import codecs
import contextlib
import itertools
import json
import os
import queue
import subprocess
import tempfile
import threading
import weakref
from collections.abc import Callable
from typing import IO, Any, cast

from ._backend import encode
from ._program import find_program
from ._types import JSON, Chunk, VshError

StartCommand = Callable[[int, JSON], None]
"""Starts a command for the process that has a handle."""


class Call:
    """A call that the child has been sent."""

    def __init__(self, bridge: "Bridge", call_id: int) -> None:
        self.id = call_id
        self.inbox: queue.SimpleQueue[tuple[JSON, bytes]] = queue.SimpleQueue()
        self._bridge = bridge
        self._decoders: dict[str, codecs.IncrementalDecoder] = {}

    def next(self) -> Chunk | Any:
        while True:
            message, data = self.inbox.get()
            if "event" not in message:
                return self._rest_of_output(message, data) or self._answer(message, data)
            self._bridge.notify(self.id, "acknowledge")
            stream = message["event"]
            if stream not in self._decoders:
                self._decoders[stream] = codecs.getincrementaldecoder("utf-8")("replace")
            text = self._decoders[stream].decode(data)
            if text:
                return Chunk(stream, text)

    def _rest_of_output(self, message: JSON, data: bytes) -> Chunk | None:
        """Returns what stands for a character that a stream ended within, and leaves the answer for later."""
        for stream in "stdout", "stderr":
            text = self._decoders.pop(stream).decode(b"", final=True) if stream in self._decoders else ""
            if text:
                self.inbox.put((message, data))
                return Chunk(cast(Any, stream), text)
        return None

    @staticmethod
    def _answer(message: JSON, data: bytes) -> Any:
        if "error" in message:
            raise VshError(message["code"], message["error"])
        return data if "size" in message else message["result"]

    def cancel(self) -> None:
        self._bridge.notify(self.id, "cancel")


class Bridge:
    def __init__(self) -> None:
        # By the id of the call that opened their shell, which keeps them alive.
        self.starters: weakref.WeakValueDictionary[int, StartCommand] = weakref.WeakValueDictionary()
        self.killed: dict[int, threading.Event] = {}  # by the handle of a command's process
        self.failure: JSON | None = None
        self._calls: dict[int, Call] = {}
        self._ids = itertools.count(1)
        self._lock = threading.Lock()  # of the calls and the failure
        self._writing = threading.Lock()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        command = [find_program(), "bridge"]
        try:
            # In a session of its own it gets no Ctrl-C, which is Python's to handle.
            self.process = subprocess.Popen(
                command, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log, start_new_session=True
            )
        except OSError as error:
            raise VshError("load_failed", f"cannot start {command[0]}: {error}") from error
        self._input = cast(IO[bytes], self.process.stdin)
        self._output = cast(IO[bytes], self.process.stdout)
        threading.Thread(target=self._read, name="vsh bridge", daemon=True).start()

    def start(self, handle: int, method: str, params: JSON, data: bytes | None = None, stream: bool = False) -> Call:
        call = Call(self, next(self._ids))
        size = None if data is None else len(data)
        line = encode({"id": call.id, "handle": handle, "method": method, "params": params, "stream": stream, "size": size})
        if self.failure is None:  # after a fork the lock may be held for ever
            with self._lock:
                if self.failure is None:
                    self._calls[call.id] = call
        if self.failure is not None:
            raise VshError(self.failure["code"], self.failure["error"])
        self._send(line + b"\n" + (data or b""))
        return call

    def notify(self, call_id: int, method: str) -> None:
        if call_id in self._calls:
            self._send(encode({"id": call_id, "method": method}) + b"\n")

    def _send(self, message: bytes) -> None:
        unsent = memoryview(message)
        with self._writing, contextlib.suppress(OSError, ValueError):  # the reader will find out that the child has ended
            try:
                while unsent:
                    unsent = unsent[self._input.write(unsent) :]
            except KeyboardInterrupt:
                if len(message) > 4096:  # part of it may have gone, and the child cannot tell where the next one starts
                    self._input.close()
                raise

    def _read(self) -> None:
        reader = open(self._output.fileno(), "rb", closefd=False)  # noqa: SIM115
        with contextlib.suppress(OSError, ValueError):
            while line := reader.readline():
                message = json.loads(line)
                data = reader.read(message.get("size", 0))
                if len(data) < message.get("size", 0):
                    break
                self._deliver(message, data)
        self._fail({"code": "crashed", "error": self._cause_of_death()})

    def _deliver(self, message: JSON, data: bytes) -> None:
        event = message.get("event")
        if event == "command":
            start = self.starters.get(message["opener"])
            if start is not None:  # or else its shell is being closed
                start(message["process"], message["invocation"])
        elif event == "killed":
            self.killed.pop(message["process"], threading.Event()).set()
        else:
            with self._lock:
                call = self._calls.get(message["id"]) if event else self._calls.pop(message["id"], None)
            if call is not None:
                call.inbox.put((message, data))

    def _cause_of_death(self) -> str:
        self.stop()
        status = self.process.returncode
        how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
        self._log.seek(0)
        said = self._log.read(1000).decode(errors="replace").strip()
        self._log.close()
        self._output.close()
        return f"the vsh process {how}, and its shells' pending changes are lost" + (f": {said}" if said else "")

    def _fail(self, failure: JSON) -> None:
        with self._lock:
            self.failure = failure
            calls, self._calls = self._calls, {}
        for call in calls.values():
            call.inbox.put((failure, b""))
        for event in list(self.killed.values()):
            event.set()

    def stop(self) -> None:
        self._input.close()
        try:
            self.process.wait(5)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()

    def disown(self) -> None:
        """Lets go of the child in a forked copy of its parent, which would otherwise keep it alive."""
        self.failure = {"code": "closed", "error": "the shell belongs to the process that this one was forked from"}
        self._calls = {}
        self._input.close()
        self._output.close()
        self.process.returncode = 0


_current: Bridge | None = None
_starting = threading.Lock()


def current() -> Bridge:
    """Returns the child process, and starts one if there is none or it has died."""
    global _current
    with _starting:
        if _current is None or _current.failure is not None or _current.process.poll() is not None:
            _current = Bridge()
        return _current


@atexit.register
def _stop() -> None:
    if _current is not None:
        _current.stop()


def _after_fork() -> None:
    global _current, _starting
    if _current is not None:
        _current.disown()
    _current = None
    _starting = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
