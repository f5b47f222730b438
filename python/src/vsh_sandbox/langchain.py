"""vsh for LangChain and LangGraph."""

from typing import Any

from langchain_core.tools import BaseTool, StructuredTool, ToolException

from ._tools import Tools
from ._types import Tool, ToolResult


def structured_tools(tools: Tools) -> list[BaseTool]:
    """Returns vsh's tools, for create_agent or bind_tools. A model's mistake becomes a message with the status "error"."""
    return [_structured_tool(tools, tool) for tool in tools.tools]


def _content(result: ToolResult) -> object:
    if result.is_error:
        raise ToolException(result.text)
    if result.image is None:
        return result.text
    image = {"type": "image", "base64": result.image["base64"], "mime_type": result.image["mimeType"]}
    return [{"type": "text", "text": result.text}, image]


def _structured_tool(tools: Tools, tool: Tool) -> BaseTool:
    def call(**arguments: Any) -> object:
        return _content(tools.call(tool.name, arguments))

    async def call_async(**arguments: Any) -> object:
        return _content(await tools.call_async(tool.name, arguments))

    return StructuredTool(
        name=tool.name,
        description=tool.description,
        args_schema=tool.input_schema,
        func=call,
        coroutine=call_async,
        handle_tool_error=True,
    )
