"""Calls the function that it is started with. Each uses a provider's real client."""

import asyncio
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace
from typing import Any, TypedDict

import anthropic
import httpx
import openai
import tiktoken
from google import genai
from langchain.agents import create_agent
from langchain.agents.structured_output import ToolStrategy
from langchain.chat_models import init_chat_model
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_openai import custom_tool
from langgraph.graph import START, StateGraph
from pydantic import BaseModel

from replayproof.worker.apps.models.conversations import replies_in

URL = os.environ["LISTENER"]
CLAUDE, GEMINI = "claude-sonnet-4-5", "gemini-3-flash-preview"
MODELS = {
    "openai": ("openai:gpt-4o", {}),
    "responses": ("openai:gpt-4o", {"use_responses_api": True, "base_url": URL}),
    "reasoning": ("openai:gpt-5", {"reasoning": {"effort": "low"}, "use_previous_response_id": True}),
    "azure": ("azure_openai:gpt-4o", {}),
    "anthropic": (f"anthropic:{CLAUDE}", {}),
    "anthropic beta": (f"anthropic:{CLAUDE}", {"betas": ["any"], "base_url": URL}),
    "thinking": (f"anthropic:{CLAUDE}", {"thinking": {"type": "enabled", "budget_tokens": 1024}}),
    "gemini": ("google_genai:gemini-2.5-flash", {}),
    "gemini 3": (f"google_genai:{GEMINI}", {"base_url": URL}),
    "azure sign-in": ("azure_openai:gpt-4o", {"azure_ad_token_provider": lambda: 1 / 0}),
    "vertex": (f"google_genai:{GEMINI}", {"vertexai": True, "base_url": URL}),
    "bedrock": ("bedrock:anthropic.claude-3-5-sonnet-20240620-v1:0", {}),
    "bedrock converse": ("bedrock_converse:anthropic.claude-sonnet-4-5-20250929-v1:0", {}),
    "groq": ("groq:llama-3.3-70b-versatile", {}),
    "ollama": ("ollama:llama3", {"base_url": URL}),
}
GO = {"role": "user", "content": "go"}
SCHEMA = {"type": "object", "properties": {"cents": {"type": "integer"}, "note": {"type": "string"}}}


class Verdict(BaseModel):
    refund: bool


class Ends(BaseCallbackHandler):
    count = 0

    def on_llm_end(self, *arguments, **options):
        self.count += 1


def pay(cents: int, note: str = ""):
    """Pay."""
    return f"paid {cents}"


def model_of(name, **more):
    model, options = MODELS[name]
    return init_chat_model(model, **options, **more)


def status_of(function, **options):
    try:
        function(**options)
    except Exception as error:
        return getattr(error, "status_code", None) or error.code


def talk(name):
    async def in_async():
        pieces = [chunk.text async for chunk in model.astream("hi")]
        return [(await model.ainvoke("hi")).text, "".join(pieces)]

    ends = Ends()
    model = model_of(name, callbacks=[ends])
    texts = [model.invoke("hi").text, "".join(chunk.text for chunk in model.stream("hi"))]
    seen = {"texts": [*map(str, texts + asyncio.run(in_async()))], "ends": ends.count}
    seen["structured"] = [
        model.with_structured_output(Verdict, method=method).invoke("?").refund
        for method in ("json_schema", "function_calling")
    ]
    for strategy in (ToolStrategy(Verdict), Verdict):
        agent = create_agent(model, [pay], response_format=strategy, checkpointer=False)
        result = agent.invoke({"messages": ["go"]})
        seen["structured"].append(result["structured_response"].refund)
        seen["paid"] = result["messages"][2].content
    return seen


def mismatches(name):
    """The package of the exception that each conversation raises."""

    def raised_by(*messages):
        try:
            model.invoke(["go", *messages])
        except Exception as error:
            assert "tool" in str(error)
            return type(error.__cause__ or error).__module__.partition(".")[0].removeprefix("langchain_")

    model, result = model_of(name), ToolMessage("paid", tool_call_id="1")
    call = AIMessage("", tool_calls=[{"name": "pay", "args": {}, "id": "1"}])
    return {
        "missing": raised_by(call, "again"),
        "stray": raised_by(result),
        "twice": raised_by(call, result, result),
        "sound": raised_by(call, result, "again"),
    }


def after_clearing_the_calls(name):
    model = model_of(name).bind_tools([pay])
    cleared = model.invoke("go").model_copy(update={"tool_calls": []})
    return status_of(model.invoke, input=["go", cleared, "No."])


def _run_agent(name, **options):
    agent = create_agent(model_of(name, **options), [pay], checkpointer=False)
    return agent.invoke({"messages": ["go"]})["messages"]


def agent_messages(name, streaming):
    return [message.model_dump(mode="json") for message in _run_agent(name, streaming=streaming)]


def stored_replies(name):
    checkpoint = {"channel_values": {"messages": _run_agent(name)}}
    config = {"configurable": {"checkpoint_ns": ""}}
    return replies_in([SimpleNamespace(config=config, checkpoint=checkpoint, pending_writes=[])])


def tokens(name, text):
    return model_of(name).get_num_tokens_from_messages([HumanMessage(text)])


def through_tiktoken(text):
    encoding = tiktoken.encoding_for_model("gpt-4o")
    return encoding.decode(encoding.encode_batch([text])[0])


def special_tools():
    @custom_tool
    def run_sql(query: str):
        """Run it."""

    def calls(name, tools, **options):
        reply = model_of(name, **options).bind_tools(tools).invoke("go")
        return [[call["name"], call["args"]] for call in reply.tool_calls]

    claudes = [
        {"type": "web_search_20250305", "name": "web_search"},
        {"type": "bash_20250124", "name": "bash"},
    ]
    openais = [{"type": "web_search"}, run_sql]
    return {
        "anthropic": calls("anthropic", claudes),
        "custom": [calls("responses", openais, streaming=streaming) for streaming in (False, True)],
    }


def openai_chat():
    chat = openai.OpenAI(base_url=URL).chat.completions
    tool = {"type": "function", "function": {"name": "pay", "parameters": SCHEMA}}
    asked = {"model": "any", "messages": [GO], "tools": [tool]}
    whole = chat.create(**asked)
    with chat.stream(**asked, stream_options={"include_usage": True}) as stream:
        streamed = stream.get_final_completion()
    awaited = asyncio.run(openai.AsyncOpenAI(base_url=URL).chat.completions.create(**asked))
    calls = [reply.choices[0].message.tool_calls[0] for reply in (whole, streamed, awaited)]
    result = {"role": "tool", "tool_call_id": calls[0].id, "content": "paid"}
    after = chat.create(model="any", messages=[GO, whole.choices[0].message, result])
    parsed = chat.parse(model="any", messages=[GO], response_format=Verdict)
    return {
        "calls": [json.loads(call.function.arguments) for call in calls],
        "after the result": after.choices[0].message.content,
        "structured": parsed.choices[0].message.parsed.refund,
        "refused": status_of(chat.create, model="any", messages=[GO, result]),
    }


def openai_responses():
    responses = openai.OpenAI(base_url=URL).responses
    asked = {
        "model": "any",
        "input": "go",
        "tools": [{"type": "function", "name": "pay", "parameters": SCHEMA}],
    }
    whole = responses.create(**asked)
    with responses.stream(**asked) as stream:
        (done,) = (event for event in stream if event.type == "response.function_call_arguments.done")
    awaited = asyncio.run(openai.AsyncOpenAI(base_url=URL).responses.create(**asked))
    result = {"type": "function_call_output", "call_id": whole.output[0].call_id, "output": "paid"}
    goes_on = {"model": "any", "previous_response_id": whole.id}
    return {
        "calls": [json.loads(call.arguments) for call in (whole.output[0], done, awaited.output[0])],
        "after the result": responses.create(**goes_on, input=[result]).output_text,
        "structured": responses.parse(model="any", input="go", text_format=Verdict).output_parsed.refund,
        "refused": status_of(responses.create, **goes_on, input="No."),
    }


def anthropic_messages():
    messages, plain = anthropic.Anthropic(base_url=URL).messages, {"model": CLAUDE, "max_tokens": 99}
    asked = {**plain, "messages": [GO], "tools": [{"name": "pay", "input_schema": SCHEMA}]}
    whole = messages.create(**asked)
    with messages.stream(**asked) as stream:
        streamed = stream.get_final_message()
    awaited = asyncio.run(anthropic.AsyncAnthropic(base_url=URL).beta.messages.create(**asked))
    call = {"role": "assistant", "content": whole.content}
    result = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": whole.content[0].id}]}
    return {
        "calls": [reply.content[0].input for reply in (whole, streamed, awaited)],
        "after the result": messages.create(**plain, messages=[GO, call, result]).content[0].text,
        "structured": messages.parse(**plain, messages=[GO], output_format=Verdict).parsed_output.refund,
        "refused": status_of(messages.create, **plain, messages=[GO, call, GO]),
    }


def gemini_contents():
    client = genai.Client(http_options={"base_url": URL})
    generate = client.models.generate_content
    config = {"tools": [pay], "automatic_function_calling": {"disable": True}}
    asked = {"model": GEMINI, "contents": "go", "config": config}
    whole, (streamed,) = generate(**asked), client.models.generate_content_stream(**asked)
    awaited = asyncio.run(client.aio.models.generate_content(**asked))
    structured = {"response_mime_type": "application/json", "response_schema": Verdict}
    return {
        "calls": [reply.function_calls[0].args for reply in (whole, streamed, awaited)],
        "after the result": generate(model=GEMINI, contents="go", config={"tools": [pay]}).text,
        "structured": generate(model=GEMINI, contents="go", config=structured).parsed.refund,
        "refused": status_of(generate, model=GEMINI, contents=["go", whole.candidates[0].content, "No."]),
    }


def unserved():
    google = genai.Client(http_options={"base_url": URL})
    return [
        status_of(openai.OpenAI(base_url=f"{URL}/v1").embeddings.create, model="any", input="text"),
        status_of(anthropic.Anthropic(base_url=URL).messages.batches.retrieve, message_batch_id="batch_7"),
        status_of(google.models.embed_content, model="gemini-embedding-001", contents="text"),
    ]


class _Mine(BaseHTTPRequestHandler):
    def do_POST(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"mine")


def left_alone():
    with HTTPServer(("127.0.0.1", 0), _Mine) as server:
        threading.Thread(target=server.handle_request).start()
        texted = httpx.post(f"http://127.0.0.1:{server.server_port}/v1/messages", trust_env=False)
    fake = httpx.Client(transport=httpx.MockTransport(lambda request: httpx.Response(200, text="mine")))
    return [texted.text, fake.post(f"{URL}/chat/completions").text]


class State(TypedDict):
    call: list
    seen: Any


def run(state):
    function, *arguments = state["call"]
    return {"seen": globals()[function](*arguments)}


graph = StateGraph(State).add_node(run).add_edge(START, "run")
