"""Edits to a `create_agent` app with the approval middleware."""

from agents import ASKING
from kit import edit, record
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, before_model
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool

APPROVE = {"input": ASKING, "answer": {"decisions": [{"type": "approve"}]}}
REJECT = {"input": ASKING, "answer": {"decisions": [{"type": "reject"}]}}


class Model(BaseChatModel):
    _llm_type = "scripted"
    calls: tuple = ("refund",)

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, **options):
        calls = [{"name": name, "args": {"cents": 40}, "id": name} for name in self.calls]
        reply = AIMessage("", tool_calls=calls if len(messages) == 1 else [])
        return ChatResult(generations=[ChatGeneration(message=reply)])


def paying(name):
    def act(cents: int):
        record((name, cents))

    return tool(name, description="Pay.")(act)


def agent(gated=("refund",), tools=("refund", "credit"), calls=("refund",), more=(), **how):
    gate = HumanInTheLoopMiddleware(dict.fromkeys(gated, True), **how)
    return create_agent(Model(calls=calls), list(map(paying, tools)), middleware=[gate, *more])


@edit("question-removed", **REJECT)
def take_a_tool_off_the_approval_list(new):
    return agent(["credit" if new else "refund"])


@edit("question-removed", input=ASKING, answer={"type": "reject"})
def take_a_tool_off_the_list_of_a_gate_that_asks_per_call(new):
    return agent(["credit" if new else "refund"], interrupt_mode="per_call")


@edit("question-removed", input=ASKING, answer={"type": "reject"})
def remove_a_gate_that_asks_per_call(new):
    return create_agent(Model(), [paying("refund")]) if new else agent(interrupt_mode="per_call")


@edit("question-removed", **APPROVE)
def start_asking_per_call(new):
    return agent(interrupt_mode="per_call" if new else "batched")


@edit("node-missing", **REJECT)
def remove_the_approval_middleware(new):
    return create_agent(Model(), [paying("refund")]) if new else agent()


@edit("question-moved", **APPROVE)
def put_a_tool_that_was_called_too_on_the_list(new):
    return agent(["refund", "credit"] if new else ["refund"], calls=("refund", "credit"))


@edit("tool-missing", needs_old=True, **APPROVE)
def remove_a_tool_and_leave_it_on_the_list(new):
    return agent(tools=["credit"] if new else ["refund"])


@edit(**APPROVE)
def add_a_tool_and_put_it_on_the_list(new):
    return agent(["refund", "gift"], ["refund", "gift"]) if new else agent()


@edit(**APPROVE)
def add_a_middleware_before_the_model(new):
    return agent(more=[before_model(lambda state, runtime: None, name="Trim")] if new else [])


def delegating(inner):
    def refund(cents: int):
        inner.invoke(ASKING)

    return create_agent(Model(), [tool("refund", description="Delegate.")(refund)])


@edit("question-removed", **REJECT)
def take_a_tool_off_the_list_of_a_subagent(new):
    return delegating(agent(["credit" if new else "refund"]))
