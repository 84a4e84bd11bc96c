"""The rules of each provider's protocol, on plain requests."""

import json
import urllib.error
import urllib.request

import msgspec
import pytest

from replayproof.apps.models.kept_responses import KeptResponse, KeptResponses
from replayproof.apps.models.prompts import PromptMessage
from replayproof.apps.models.replies import Reply
from replayproof.apps.models.standin import serving
from replayproof.plays.conversation import ModelScript

CHAT, RESPONSES, CLAUDE = "chat/completions", "responses", "v1/messages"
GEMINI, GEMINI_3 = (f"v1beta/models/gemini-{name}:generateContent" for name in ("2.5-pro", "3-pro"))
HUMAN = {"role": "user", "content": "go"}
TOOL_USE = {"type": "tool_use", "id": "1", "name": "pay"}
# The field that holds a conversation, and in it a human's message, a tool call and its result.
SPELLINGS = {
    CHAT: (
        "messages",
        HUMAN,
        {"role": "assistant", "tool_calls": [{"id": "1", "type": "function", "function": {"name": "pay"}}]},
        {"role": "tool", "tool_call_id": "1", "content": "paid"},
    ),
    RESPONSES: (
        "input",
        HUMAN,
        {"type": "function_call", "call_id": "1", "name": "pay"},
        {"type": "function_call_output", "call_id": "1", "output": "paid"},
    ),
    CLAUDE: (
        "messages",
        HUMAN,
        {"role": "assistant", "content": [TOOL_USE]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": "paid"}]},
    ),
    GEMINI: (
        "contents",
        {"role": "user", "parts": [{"text": "go"}]},
        {"role": "model", "parts": [{"functionCall": {"name": "pay"}}]},
        {"role": "user", "parts": [{"function_response": {"name": "pay", "response": {"output": "paid"}}}]},
    ),
}
SPELLINGS[GEMINI_3] = SPELLINGS[GEMINI]
PAY = {"type": "function", "name": "pay"}


@pytest.fixture(scope="module")
def server():
    with serving() as standin:
        yield standin


@pytest.fixture
def post(server, request):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    caller = str(id(request))
    server.start_over(caller, ModelScript())

    def send(path, body, *replies):
        script = ModelScript(msgspec.convert(replies, tuple[Reply, ...]), automatic=not replies)
        try:
            response = opener.open(f"{server.url(caller, script)}/{path}", json.dumps(body).encode())
        except urllib.error.HTTPError as error:
            response = error
        with response:
            answer = json.load(response)
        assert response.status == (400 if "error" in answer else 200)
        return answer

    send.unanswered = lambda: server.unanswered(caller)
    return send


def conversation(path, letters):
    field, *messages = SPELLINGS[path]
    return {field: [messages["hcr".index(letter)] for letter in letters]}


@pytest.mark.parametrize("path", SPELLINGS)
@pytest.mark.parametrize(
    ("letters", "refusing"),
    [
        ("hcrh", []),
        ("hc", SPELLINGS),
        ("hch", SPELLINGS),
        ("hr", SPELLINGS),
        ("hcrrh", SPELLINGS),
        ("hchrh", [CHAT, CLAUDE, GEMINI, GEMINI_3]),
        ("hcrhcrh", [RESPONSES, CLAUDE]),
        ("crh", [GEMINI, GEMINI_3]),
        ("hcr", [GEMINI_3]),  # Its call has no signature.
    ],
)
def test_each_provider_refuses_its_own_conversations_and_that_is_no_miss(post, path, letters, refusing):
    assert ("error" in post(path, conversation(path, letters))) == (path in refusing)
    assert post.unanswered() == []


@pytest.mark.parametrize("path", [CHAT, RESPONSES, CLAUDE, GEMINI])
def test_one_script_suits_every_protocol(post, path):
    when = {"last_role": "tool", "last_contains": "paid", "contains": "go", "step": 1}
    answer = post(path, conversation(path, "hcr"), {"when": when, "content": "It is {{result:pay}}."})
    assert "It is paid." in json.dumps(answer)


def test_geminis_results_go_by_name_and_come_in_one_turn(post):
    calls = {"role": "model", "parts": [{"functionCall": {"name": name}} for name in "ab"]}
    results = [{"functionResponse": {"name": name, "response": {"order_id": name}}} for name in "ba"]
    start, reply = [*conversation(GEMINI, "h")["contents"], calls], {"content": "{{result:a.order_id}}"}
    answer = post(GEMINI, {"contents": [*start, {"parts": results}]}, reply)
    assert answer["candidates"][0]["content"]["parts"] == [{"text": "a"}]
    assert "error" in post(GEMINI, {"contents": [*start, *({"parts": [result]} for result in results)]})


@pytest.mark.parametrize(
    ("path", "tool", "one_at_a_time"),
    [
        (CHAT, {"type": "function", "function": {"name": "pay"}}, {"parallel_tool_calls": False}),
        (RESPONSES, PAY, {"parallel_tool_calls": False}),
        (
            CLAUDE,
            {"name": "pay", "input_schema": {}},
            {"tool_choice": {"type": "auto", "disable_parallel_tool_use": True}},
        ),
    ],
)
def test_several_calls_suit_only_a_request_that_allows_them(post, path, tool, one_at_a_time):
    body = {**conversation(path, "h"), "tools": [tool]}
    replies = [{"tool_calls": [{"name": "pay", "args": {"marked": 1}}] * count} for count in (2, 1)]
    assert json.dumps(post(path, body, *replies)).count("marked") == 2
    assert json.dumps(post(path, body | one_at_a_time, *replies)).count("marked") == 1
    assert "forbids parallel tool calls" in post(path, body | one_at_a_time, replies[0])["error"]["message"]


def test_a_demand_for_a_hosted_tool_ends_in_text(post):
    hosted = {"type": "web_search"}
    for tools, choice in (([hosted], "required"), ([hosted, PAY], hosted)):
        (item,) = post(RESPONSES, {"input": "go", "tools": tools, "tool_choice": choice})["output"]
        assert item["type"] == "message"


def test_anthropic_does_not_think_about_a_forced_call(post):
    body = {
        "messages": [HUMAN],
        "tools": [{"name": "pay", "input_schema": {}}],
        "tool_choice": {"type": "any"},
    }
    assert post(CLAUDE, body)["stop_reason"] == "tool_use"
    assert "Thinking may not" in post(CLAUDE, body | {"thinking": {"type": "enabled"}})["error"]["message"]


def going_on(response):
    result = {"type": "function_call_output", "call_id": response["output"][0]["call_id"], "output": "paid"}
    return {"previous_response_id": response["id"], "input": [result], "tools": [PAY]}


def test_a_previous_response_stands_for_its_conversation_without_its_instructions(post):
    first = post(RESPONSES, {"input": "Order 7", "instructions": "Be kind.", "tools": [PAY]})
    assert post(RESPONSES, going_on(first))["output"][0]["type"] == "message"  # It has called `pay`.
    kind = {"when": {"contains": "Be kind."}, "content": "wrong"}
    right = {"when": {"contains": "Order 7", "step": 1}, "content": "{{result:pay}}"}
    assert post(RESPONSES, going_on(first), kind, right)["output"][0]["content"][0]["text"] == "paid"
    unstored = post(RESPONSES, {"input": "Order 7", "tools": [PAY], "store": False})
    assert "not found" in post(RESPONSES, going_on(unstored))["error"]["message"]
    assert post.unanswered() == []


def test_a_response_that_the_real_provider_gave_is_no_fault_nor_are_those_after_it(post):
    second = post(RESPONSES, going_on({"id": "resp_real", "output": [{"call_id": "call_real"}]}))
    assert "error" not in post(RESPONSES, going_on(second))
    assert "error" in post(RESPONSES, {**going_on(second), "input": "No."})  # That call is known.


def test_the_least_recently_used_responses_are_forgotten():
    kept, response = KeptResponses(most_bytes=3000), KeptResponse([PromptMessage("user", "x" * 1000)])
    for name in "abc":
        kept.keep(name, response)
        kept.recall("a")
    assert [kept.recall(name) == response for name in "abc"] == [True, False, True]


@pytest.mark.parametrize(
    ("path", "body", "named"),
    [
        ("secret-4711/v1/files/file-4711/content", {}, "POST /files/*/content"),
        (CHAT, {"messages": [HUMAN], "n": 2}, 'a request with "n"'),
        (CHAT, {"messages": "4711"}, "this form of /chat/completions"),
        (RESPONSES, {"conversation": "conv_4711"}, 'a request with "conversation"'),
        (RESPONSES, {"tool_choice": {"type": "shell"}}, 'a request that demands the tool "shell"'),
        (GEMINI, {"cachedContent": "4711"}, 'a request with "cachedContent"'),
    ],
)
def test_what_cannot_be_served_is_noted_by_name_without_its_values(post, path, body, named):
    why = post(path, body)["error"]["message"]
    assert post.unanswered() == [why]
    assert f"cannot serve {named}." in why
    assert "4711" not in why
