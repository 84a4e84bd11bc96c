import json
import urllib.error
import urllib.request

import msgspec
import pytest

from replayproof.apps.models.replies import Reply, read_replies
from replayproof.apps.models.standin import serving
from replayproof.errors import InputError
from replayproof.plays.conversation import ModelScript
from support import ROOT, replayproof, write

REPLIES = [
    {"when": {"schema": "Verdict"}, "structured": {"refund": True}},
    {
        "when": {"last_contains": "pay"},
        "tool_calls": [{"name": "pay", "args": {"note": "longer than one piece"}}],
    },
    {"when": {"contains": "hello"}, "content": "Hello, in more than one piece."},
]


@pytest.fixture
def standin(tmp_path):
    (tmp_path / "replies.json").write_text(json.dumps(REPLIES), "utf-16")
    with serving() as server:
        server.script = read_replies(tmp_path / "replies.json")
        yield server


def ask(standin, text, caller="one", **request):
    body = json.dumps({"messages": [{"role": "user", "content": text}], **request}).encode()
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"{standin.url(caller, standin.script)}/chat/completions", body) as response:
        return json.load(response)["choices"][0]["message"]


def test_a_repeated_request_gets_the_same_reply_with_new_ids(standin):
    tools = [{"type": "function", "function": {"name": "pay"}}]
    first, second = (ask(standin, "pay", tools=tools)["tool_calls"][0] for _ in range(2))
    assert first["function"] == second["function"]
    assert first["id"] != second["id"]


def test_a_tool_that_was_not_offered_is_not_called(standin):
    assert ask(standin, "hello, pay") == {"role": "assistant", "content": "Hello, in more than one piece."}


def test_an_unanswered_request_is_kept_for_its_caller_without_its_text(standin):
    with pytest.raises(urllib.error.HTTPError, match="400"):
        ask(standin, "private words")
    assert standin.unanswered("one") == [
        'No scripted reply suits the request with last_role "user", tools []. '
        'The nearest is reply 3, but its "contains" does not fit. Add a reply to the --replies file.'
    ]
    assert standin.unanswered("two") == []


def offered(*names, **parameters):
    plain = [{"name": name} for name in names]
    typed = [
        {"name": name, "parameters": {"properties": properties, "required": list(properties)}}
        for name, properties in parameters.items()
    ]
    return [{"type": "function", "function": each} for each in plain + typed]


def called(message):
    functions = [call["function"] for call in message.get("tool_calls", [])]
    return [(each["name"], json.loads(each["arguments"])) for each in functions]


def after(tool, result):
    return [
        {"role": "user", "content": "go"},
        {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": tool}}]},
        {"role": "tool", "tool_call_id": "1", "content": result},
    ]


def script(standin, *replies):
    standin.script = ModelScript(msgspec.convert(replies, tuple[Reply, ...]))


def test_tool_choice_is_honoured(standin):
    script(standin, *({"tool_calls": [{"name": name}]} for name in "ab"), {"content": "text"})
    tools = offered("a", "b")
    assert ask(standin, "", tools=tools, tool_choice="none")["content"] == "text"
    assert called(ask(standin, "", tools=tools, tool_choice=tools[1])) == [("b", {})]
    with pytest.raises(urllib.error.HTTPError):
        ask(standin, "", tools=offered("c", "d"), tool_choice="required")


@pytest.mark.parametrize("when", [{}, {"schema": "Triage"}])
def test_structured_output_is_found_among_other_tools(standin, when):
    script(standin, {"when": when, "structured": {"urgent": True}})
    tools = offered(Triage={"urgent": {}}, refund={"order": {}})
    assert called(ask(standin, "", tools=tools, tool_choice="required")) == [("Triage", {"urgent": True})]


def test_step_counts_the_models_replies(standin):
    script(standin, *({"when": {"step": step}, "content": str(step)} for step in range(3)))
    said = [ask(standin, "", messages=after("charge", "") * turns)["content"] for turns in (1, 2)]
    assert [ask(standin, "")["content"], *said] == ["0", "1", "2"]


def test_a_reply_uses_an_earlier_result(standin):
    args = {
        "amount": "{{result:charge.items.0.cents}}",
        "note": "for {{result:charge.id}}",
        "found": "{{result:charge~pay_(\\d{2})}}",
    }
    script(standin, {"tool_calls": [{"name": "refund", "args": args}]})
    result = {"id": "pay_42", "items": [{"cents": 700}]}
    for text in (json.dumps(result), str(result)):
        message = ask(standin, "", messages=after("charge", text), tools=offered("refund"))
        assert called(message) == [("refund", {"amount": 700, "note": "for pay_42", "found": "42"})]
    with pytest.raises(urllib.error.HTTPError):
        ask(standin, "", messages=after("charge", '{"id": "pay_42"}'), tools=offered("refund"))
    assert "no earlier result has {{result:charge.items.0.cents}}" in standin.unanswered("one")[0]


def test_the_automatic_model_calls_each_tool_once_in_each_turn(standin):
    standin.script = ModelScript(automatic=True)
    tools = offered(charge={"cents": {"type": "integer"}}, refund={"payment_id": {"type": "string"}})
    messages, said = [], []
    for _ in range(2):
        messages.append({"role": "user", "content": "go"})
        while calls := (message := ask(standin, "", messages=messages, tools=tools)).get("tool_calls"):
            messages += [
                message,
                {"role": "tool", "tool_call_id": calls[0]["id"], "content": '{"payment_id": "p"}'},
            ]
            said += called(message)
    assert said == [("charge", {"cents": 1}), ("refund", {"payment_id": "p"})] * 2


@pytest.mark.parametrize(
    ("replies", "message"),
    [
        ({"content": "x"}, "expected a list"),
        ([{"when": {"contain": "x"}, "content": "x"}], 'reply 1: there is no option "contain".*"contains"'),
        ([{"content": "x"}, {}], "reply 2 says nothing"),
    ],
)
def test_faulty_replies_name_the_cause(tmp_path, replies, message):
    (tmp_path / "replies.json").write_text(json.dumps(replies))
    with pytest.raises(InputError, match=message):
        read_replies(tmp_path / "replies.json")


SWALLOWS = """
    from langchain_openai import ChatOpenAI
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.types import interrupt


    def talk(state):
        return {"messages": [ChatOpenAI(model="any").invoke("hello")]}


    def review(state):
        if not interrupt("Go on?"):
            try:
                ChatOpenAI(model="any").invoke("nobody scripted this")
            except Exception:
                pass


    graph = StateGraph(MessagesState).add_sequence([talk, review]).add_edge(START, "talk")
"""


@pytest.mark.slow
def test_a_swallowed_miss_is_an_error(tmp_path):
    write(tmp_path, {"app.py": SWALLOWS, "replies.json": json.dumps(REPLIES), "replayproof.toml": ""})
    result = replayproof(
        *("check", "app.py:graph", "--input", '{"messages": []}', "--answer", "true", "--reject", "false"),
        *(
            "--replies",
            "replies.json",
            "--env",
            ROOT / "examples/agent",
            "--skip",
            "kills",
            "--skip",
            "races",
        ),
        "--json",
        cwd=tmp_path,
    )
    others = {
        each["scenario"]: each["verdict"] for each in result.json["receipts"] if each["verdict"] != "holds"
    }
    assert others == {"the_reviewer_rejects": "error", "an_answer_by_id_follows_an_edit": "hazard"}, (
        result.stderr
    )
    assert "No scripted reply suits" in result.stderr
