"""The providers' real packages against the stand-in. `clients/app.py` has what they are made to do."""

import select
import shutil
import socket
from pathlib import Path

import msgspec
import pytest

from replayproof.apps.models.replies import Reply
from replayproof.judging.differences import Generated, differences
from replayproof.plays.conversation import ModelScript
from replayproof.wire.values import encode
from support import write

ON_THE_WIRE = ["openai", "responses", "azure", "anthropic", "anthropic beta", "gemini", "gemini 3"]
THE_REST = ["azure sign-in", "vertex", "bedrock", "bedrock converse", "groq", "ollama"]
PACKAGES = [f"langchain-{name}" for name in ("openai", "anthropic", "google-genai", "aws", "groq", "ollama")]
HELLO, PAYMENT = "Hello, in more than one piece.", {"cents": 7, "note": "longer than one piece"}
REPLIES = [
    {"when": {"last_role": "user"}, "tool_calls": [{"name": "pay", "args": PAYMENT}]},
    {"when": {"schema": "Verdict"}, "structured": {"refund": False}},
    {"content": HELLO},
]
SCRIPTED, AUTOMATIC = ModelScript(msgspec.convert(REPLIES, tuple[Reply, ...])), ModelScript(automatic=True)


@pytest.fixture(scope="module")
def clients(with_packages, tmp_path_factory):
    """One process for all, since the providers take seconds to import. Its proxy is a listener of ours."""
    project = shutil.copytree(Path(__file__).with_name("clients"), tmp_path_factory.mktemp("in") / "app")
    write(project, {"replayproof.toml": ""})
    opened = with_packages(["langchain", "aiohttp", *PACKAGES])
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        variables = dict.fromkeys(("LISTENER", "HTTP_PROXY", "HTTPS_PROXY"), address)
        with opened(f"{project}/app.py:graph", fields={"automatic_model": True}, variables=variables) as run:
            run.restart()
            yield run
        assert select.select([listener], [], [], 0)[0] == []


@pytest.fixture
def seen(clients, request):
    def call(function, *arguments, script=SCRIPTED, unanswered=()):
        clients.app.rescript(clients.lab, script)
        call.count += 1
        thread = f"{request.node.name} {call.count}"
        outcome = clients.process.start({"call": [function, *arguments]}, thread=thread)
        assert not outcome.error
        assert [why.partition(". ")[0] for why in clients.app.unanswered(clients.lab)] == [*unanswered]
        assert clients.app.refused(clients.process) == []
        return outcome.value["seen"]

    call.count = 0
    return call


@pytest.mark.slow
@pytest.mark.parametrize("model", ON_THE_WIRE + THE_REST)
def test_langchains_class_is_answered_without_a_key(seen, model):
    for script, text, refund, paid in (
        (SCRIPTED, HELLO, False, "paid 7"),
        (AUTOMATIC, "Done.", True, "paid 1"),
    ):
        want = {"texts": [text] * 4, "ends": 4, "structured": [refund] * 4, "paid": paid}
        assert seen("talk", model, script=script) == want


@pytest.mark.slow
@pytest.mark.parametrize("model", ON_THE_WIRE + THE_REST)
def test_a_call_without_one_result_raises_the_clients_own_error(seen, model):
    package = {"anthropic": "anthropic", "gemini": "google"}.get(model.split()[0], "openai")
    raised = package if model in ON_THE_WIRE else "replayproof"
    stray = None if model in ("gemini", "gemini 3", "vertex", "ollama") else raised
    assert seen("mismatches", model) == {"missing": raised, "stray": stray, "twice": stray, "sound": None}


@pytest.mark.slow
@pytest.mark.parametrize("model", [*ON_THE_WIRE, "thinking", "reasoning"])
@pytest.mark.parametrize("streaming", [False, True])
def test_two_runs_differ_only_in_what_is_known_as_generated(seen, model, streaming):
    first, second = (seen("agent_messages", model, streaming) for _ in range(2))
    assert first[1]["tool_calls"][0]["args"] == PAYMENT
    assert first[1]["usage_metadata"]["total_tokens"] == 2
    assert first != second
    assert differences(encode(first), encode(second), Generated()) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "blocks"),
    [
        ("anthropic", ["tool_use"]),
        ("thinking", ["thinking", "tool_use"]),
        ("reasoning", ["reasoning", "function_call"]),
    ],
)
def test_a_reply_holds_its_call_in_the_content_too_and_is_read_back_as_a_script(seen, model, blocks):
    assert [block["type"] for block in seen("agent_messages", model, False)[1]["content"]] == blocks
    assert seen("after_clearing_the_calls", model) == 400
    assert seen("stored_replies", model) == [
        {"when": {"step": 0}, "content": "", "tool_calls": [{"name": "pay", "args": PAYMENT}]},
        {"when": {"step": 1}, "content": HELLO, "tool_calls": []},
    ]


@pytest.mark.slow
@pytest.mark.parametrize("sdk", ["openai_chat", "openai_responses", "anthropic_messages", "gemini_contents"])
def test_a_bare_sdk_with_a_base_url_of_its_own_is_answered(seen, sdk):
    want = {"calls": [PAYMENT] * 3, "after the result": HELLO, "structured": False, "refused": 400}
    assert seen(sdk) == want


@pytest.mark.slow
@pytest.mark.parametrize("model", ["openai", "anthropic", "anthropic beta", "gemini", "bedrock converse"])
def test_tokens_are_counted_without_the_network(seen, model):
    assert 1000 <= seen("tokens", model, "four" * 1000) <= 1020


@pytest.mark.slow
def test_the_estimate_that_stands_for_tiktoken_gives_its_text_back(seen):
    assert seen("through_tiktoken", "Größe 🙂\0 and more") == "Größe 🙂\0 and more"


@pytest.mark.slow
def test_the_apps_tools_are_called_each_in_its_form_and_hosted_ones_are_not(seen):
    assert seen("special_tools", script=AUTOMATIC) == {
        "anthropic": [["bash", {"command": "true"}]],
        "custom": [[["run_sql", {"__arg1": "example"}]]] * 2,
    }


@pytest.mark.slow
def test_what_it_cannot_serve_is_named_although_the_app_catches_the_error(seen):
    names = ["POST /embeddings", "GET /messages/batches/*", "POST /models/*:batchEmbedContents"]
    named = [f"The model's stand-in cannot serve {name}" for name in names]
    assert seen("unserved", unanswered=named) == [400] * 3


@pytest.mark.slow
def test_other_requests_and_the_apps_own_fake_are_left_alone(seen):
    assert seen("left_alone") == ["mine", "mine"]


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
