"""vsh for OpenAI's Agents SDK."""

import json
from typing import Any

from agents import (
    FunctionTool,
    ShellCallOutcome,
    ShellCommandOutput,
    ShellCommandRequest,
    ShellResult,
    ShellTool,
    ToolOutputImage,
    ToolOutputText,
)

from ._async import AsyncShell, wait_async
from ._options import RunOptions
from ._shell import Shell
from ._tools import Tools
from ._types import Result, Tool


def shell_tool(shell: Shell | AsyncShell, *, longest: float = 60, **arguments: Any) -> ShellTool:
    """Returns the Responses API's own shell tool, run in vsh. Files last from call to call, and variables do not.

    A model may ask for a timeout of up to `longest` seconds. Other arguments, such as needs_approval, go to ShellTool.
    """

    async def execute(request: ShellCommandRequest) -> ShellResult:
        target = shell.sync if isinstance(shell, AsyncShell) else shell
        action = request.data.action
        options: RunOptions = {"isolated": True}
        if action.timeout_ms and action.timeout_ms > 0:
            options["timeout"] = min(action.timeout_ms / 1000, longest)
        outputs = []
        for command in action.commands:
            result = Result._parse(await wait_async(target._start(command, options, stream=False)))
            outcome = ShellCallOutcome("timeout") if result.timed_out else ShellCallOutcome("exit", result.exit_code)
            outputs.append(ShellCommandOutput(result.stdout, result.stderr, outcome, command))
        return ShellResult(outputs, action.max_output_length)

    return ShellTool(executor=execute, **arguments)


def function_tools(tools: Tools) -> list[FunctionTool]:
    """Returns vsh's tools as functions, which any model can call."""
    return [_function_tool(tools, tool) for tool in tools.tools]


def _function_tool(tools: Tools, tool: Tool) -> FunctionTool:
    async def invoke(_: object, arguments: str) -> object:
        try:
            parsed = json.loads(arguments or "{}")
        except ValueError as error:
            return f"The arguments are not JSON: {error}"
        result = await tools.call_async(tool.name, parsed)
        if result.image is None:
            return result.text
        url = f"data:{result.image['mimeType']};base64,{result.image['base64']}"
        return [ToolOutputText(text=result.text), ToolOutputImage(image_url=url)]

    return FunctionTool(tool.name, tool.description, tool.input_schema, invoke, strict_json_schema=False)
