"""Standing in at LangChain's level, with the providers' real packages."""

import json

import pytest

from replayproof.plays.conversation import ModelScript
from support import write

PROVIDERS = [
    "openai:gpt-4o",
    "azure_openai:gpt-4o",
    "anthropic:claude-sonnet-4-5",
    "google_genai:gemini-2.5-flash",
    "bedrock:anthropic.claude-3-5-sonnet-20240620-v1:0",
    "bedrock_converse:anthropic.claude-sonnet-4-5-20250929-v1:0",
    "groq:llama-3.3-70b-versatile",
    "ollama:llama3",
]
PACKAGES = [f"langchain-{name}" for name in ("openai", "anthropic", "google-genai", "aws", "groq", "ollama")]
REPLIES = [
    {"when": {"last_role": "user"}, "tool_calls": [{"name": "pay", "args": {"cents": 7}}]},
    {"when": {"schema": "Verdict"}, "structured": {"refund": False}},
    {"content": "Hello."},
]
APP = '''
    import asyncio
    from typing import Any, TypedDict

    from langchain.agents import create_agent
    from langchain.agents.structured_output import ToolStrategy
    from langchain.chat_models import init_chat_model
    from langchain_core.callbacks import BaseCallbackHandler
    from langchain_core.messages import AIMessage, HumanMessage
    from langgraph.graph import START, StateGraph
    from pydantic import BaseModel


    class Verdict(BaseModel):
        refund: bool


    class State(TypedDict):
        model: str
        seen: Any


    class Ends(BaseCallbackHandler):
        count = 0

        def on_llm_end(self, *arguments, **options):
            self.count += 1


    def pay(cents: int):
        """Pay."""
        return f"paid {cents}"


    async def in_async(model):
        pieces = [each.content async for each in model.astream("hi")]
        return [(await model.ainvoke("hi")).content, "".join(pieces)]


    def talk(state):
        ends = Ends()
        model = init_chat_model(state["model"], callbacks=[ends])
        texts = [model.invoke("hi").content, "".join(each.content for each in model.stream("hi"))]
        seen = {"texts": texts + asyncio.run(in_async(model)), "ends": ends.count}
        seen["structured"] = [
            model.with_structured_output(Verdict, method=method).invoke("?").refund
            for method in ("json_schema", "function_calling")
        ]
        for strategy in (ToolStrategy(Verdict), Verdict):
            agent = create_agent(model, [pay], response_format=strategy, checkpointer=False)
            result = agent.invoke({"messages": ["go"]})
            seen["structured"].append(result["structured_response"].refund)
            seen["paid"] = result["messages"][2].content
        try:
            model.invoke(["go", AIMessage("", tool_calls=[{"name": "pay", "args": {}, "id": "1"}]), "again"])
        except Exception as error:
            seen["jams"] = "These have none: pay" in str(error)
        return {"seen": seen}


    graph = StateGraph(State).add_node(talk).add_edge(START, "talk")
'''


@pytest.mark.slow
def test_every_provider_is_answered_without_a_key(with_packages, tmp_path):
    write(tmp_path, {"app.py": APP, "replies.json": json.dumps(REPLIES), "replayproof.toml": ""})
    opened = with_packages(["langchain", *PACKAGES])
    with opened(f"{tmp_path}/app.py:graph", replies=str(tmp_path / "replies.json")) as run:
        run.restart()
        for text, refund, paid in (("Hello.", False, "paid 7"), ("Done.", True, "paid 1")):
            want = {"texts": [text] * 4, "ends": 4, "structured": [refund] * 4, "paid": paid, "jams": True}
            for model in PROVIDERS:
                outcome = run.process.start({"model": model}, thread=f"{model} {text}")
                assert not outcome.error, (model, outcome.error)
                assert outcome.value["seen"] == want, model
            # In the same process, because the providers take seconds to import.
            (caller,) = run.app.standin.scripts
            run.app.standin.url(caller, ModelScript(automatic=True))
        assert run.app.unanswered(run.lab) == run.app.refused(run.process) == []


OWN = """
    from langchain_core.language_models import BaseChatModel
    from langchain_core.language_models.fake_chat_models import FakeListChatModel
    from langchain_core.messages import AIMessage
    from langchain_core.outputs import ChatGeneration, ChatResult


    class Scripted(BaseChatModel):
        _llm_type = property(lambda self: "scripted")

        def _generate(self, messages, stop=None, **options):
            return ChatResult(generations=[ChatGeneration(message=AIMessage("mine"))])


    def texts():
        return [model.invoke("hi").content for model in (Scripted(), FakeListChatModel(responses=["fake"]))]
"""


def test_the_users_own_models_are_left_alone(opened, project):
    write(project, {"langchain_mine.py": OWN})
    with opened(f"{project}/app.py:graph", fields={"automatic_model": True}) as run:
        assert run("__import__('langchain_mine').texts()") == ["mine", "fake"]
