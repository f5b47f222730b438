"""Runs a real LangChain agent with a model that follows a script."""

import asyncio

import pytest

from vsh_sandbox import Tools

pytest.importorskip("langchain")

from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage

from vsh_sandbox.langchain import structured_tools


class Scripted(GenericFakeChatModel):
    def bind_tools(self, tools, **kwargs):
        return self


@pytest.mark.parametrize("asynchronous", [False, True])
def test_an_agent_runs_the_tools(asynchronous):
    calls = [("bash", {"command": "tr a-z A-Z <a"}), ("edit_file", {"file_path": "a", "old_string": "absent", "new_string": ""})]
    turns = [AIMessage("", tool_calls=[{"id": name, "name": name, "args": args}]) for name, args in calls]
    with Tools(files={"a": "hello\n"}) as tools:
        agent = create_agent(Scripted(messages=iter([*turns, AIMessage("Done.")])), structured_tools(tools))
        question = {"messages": [("user", "Go.")]}
        messages = (asyncio.run(agent.ainvoke(question)) if asynchronous else agent.invoke(question))["messages"]
    assert messages[2].content.startswith("HELLO")
    assert [messages[2].status, messages[4].status] == ["success", "error"]
