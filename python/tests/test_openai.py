"""Runs the real Agents SDK with a model that follows a script."""

import json

import pytest

from vsh_sandbox import Change, Shell, Tools

agents = pytest.importorskip("agents", minversion="0.10")

from openai.types import responses  # noqa: E402

from vsh_sandbox.openai import function_tools, shell_tool  # noqa: E402


class Scripted(agents.Model):
    """Makes one call, and then answers with the item that it got back."""

    def __init__(self, call):
        self.calls = [call]

    async def get_response(self, system_instructions, input, *args, **kwargs):
        text = responses.ResponseOutputText(type="output_text", text=json.dumps(input[-1]), annotations=[])
        answer = responses.ResponseOutputMessage(id="m", type="message", role="assistant", status="completed", content=[text])
        return agents.ModelResponse([self.calls.pop() if self.calls else answer], agents.Usage(), None)

    def stream_response(self, *args, **kwargs):
        raise NotImplementedError


def converse(tools, call):
    agent = agents.Agent("coder", model=Scripted(call), tools=tools)
    return json.loads(agents.Runner.run_sync(agent, "Go.", run_config=agents.RunConfig(tracing_disabled=True)).final_output)


def test_the_shell_tool():
    action = {"commands": ["tee b <a; exit 3", "sleep 9"], "timeout_ms": 500}
    call = responses.ResponseFunctionShellToolCall(id="s", call_id="1", type="shell_call", status="completed", action=action)
    with Shell(files={"a": "hello\n"}) as sh:
        first, second = converse([shell_tool(sh)], call)["output"]
        assert (first["stdout"], first["outcome"]) == ("hello\n", {"type": "exit", "exit_code": 3})
        assert second["outcome"] == {"type": "timeout"}
        assert sh.changes() == [Change("b", "created")]


def test_function_tools():
    arguments = json.dumps({"command": "tr a-z A-Z <a"})
    call = responses.ResponseFunctionToolCall(call_id="1", type="function_call", name="bash", arguments=arguments)
    with Tools(files={"a": "hello\n"}) as tools:
        assert converse(function_tools(tools), call)["output"].startswith("HELLO")
