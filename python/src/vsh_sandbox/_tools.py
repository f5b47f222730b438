from collections.abc import Mapping
from typing import Any, Literal, Self, Unpack

from ._async import wait_async
from ._backend import Pending, call, wait
from ._options import Options
from ._shell import Shell, open_backend
from ._types import JSON, Tool, ToolResult

Dialect = Literal["vsh", "ag2", "gemini", "ollama", "local-agent", "magnitude"]
Provider = Literal["anthropic", "openai", "openai-chat", "gemini", "ollama"]


class Tools:
    """The tools that a model is given, over a shell of their own.

    `settings` are the dialect's own, and `state` is a saved shell to go on from. Writes stay pending unless `write_through`
    is set, and `allow_commit` offers the model a tool that commits.
    """

    def __init__(
        self,
        dialect: Dialect = "vsh",
        *,
        settings: Mapping[str, Any] | None = None,
        state: bytes | None = None,
        allow_commit: bool = False,
        write_through: bool = False,
        **options: Unpack[Options],
    ) -> None:
        wanted = {"dialect": dialect, "settings": settings, "allowCommit": allow_commit, "writeThrough": write_through}
        self._backend = open_backend(options, state, {name: value for name, value in wanted.items() if value})
        self.shell = Shell._over(self._backend)
        """For reviewing and committing what the model has done."""
        self.tools = [Tool(t["name"], t["description"], t["inputSchema"]) for t in call(self._backend, "tools")]

    def declarations(self, provider: Provider) -> list[JSON]:
        """Returns what a provider's request lists under "tools"."""
        declared: list[JSON] = call(self._backend, "declarations", {"name": provider})
        return declared

    def _start(self, name: str, arguments: object) -> Pending:
        return self._backend.start("call", {"name": name, "arguments": arguments})

    def call(self, name: str, arguments: object) -> ToolResult:
        """A model's mistakes are told in the result, for it to act on."""
        return _parse(wait(self._start(name, arguments)))

    async def call_async(self, name: str, arguments: object) -> ToolResult:
        return _parse(await wait_async(self._start(name, arguments)))

    def close(self) -> None:
        self._backend.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _parse(answer: JSON) -> ToolResult:
    return ToolResult(answer["text"], answer["structured"], answer["isError"], answer.get("image"))
