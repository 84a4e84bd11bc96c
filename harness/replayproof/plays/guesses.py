"""What a reviewer would say to a question, where the user has not told us."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from typing import Any

from replayproof.plays.conversation import Answer
from replayproof.plays.history import Question
from replayproof.wire.examples import example
from replayproof.wire.values import decode, encode

PLAIN_PAIRS: list[tuple[Any, Any]] = [
    (True, False),
    ("yes", "no"),
    ("approve", "reject"),
    ("y", "n"),
    ("approved", "rejected"),
    ({"approved": True}, {"approved": False}),
    ({"approve": True}, {"approve": False}),
    ({"action": "approve"}, {"action": "reject"}),
    ({"type": "accept"}, {"type": "reject"}),
    ({"decision": "approve"}, {"decision": "reject"}),
]
"""A yes and its no, for a question that does not say what it takes."""
_NO_FOR = {
    **{yes: no for yes, no in PLAIN_PAIRS if isinstance(yes, str)},
    **dict.fromkeys(("accept", "allow"), "reject"),
    **dict.fromkeys(("accepted", "confirmed"), "rejected"),
    **dict.fromkeys(("confirm", "continue", "ok", "proceed", "send"), "cancel"),
}
_NO = re.compile(
    r"no?|false|(reject|den[yi]|declin|cancel|abort|refus|stop|ignor|discard|skip|disapprov)[a-z]*"
)
_EDIT = re.compile(r"(edit|modif|amend|chang|updat)[a-z]*")


def says_yes(word: object) -> bool:
    return word is True or (isinstance(word, str) and word.lower() in _NO_FOR)


def says_no(word: object) -> bool:
    return word is False or (isinstance(word, str) and bool(_NO.fullmatch(word.lower())))


def says_edit(word: object) -> bool:
    return isinstance(word, str) and bool(_EDIT.fullmatch(word.lower()))


def offered_by_its_form(question: Question, edited: Callable[[Any], Any]) -> dict[str, Any] | None:
    """By their type, the answers beside yes and no that a library's question allows.

    `edited` changes an action's arguments.
    """
    value = decode(question.value)
    requests = value if isinstance(value, list) else [value]
    first = requests[0] if requests and isinstance(requests[0], dict) else {}
    offers: dict[str, Any] = {}
    if "action_request" in first:
        action, config = first["action_request"], first.get("config") or {}
        if config.get("allow_edit"):
            offers["edit"] = {"type": "edit", "args": {**action, "args": edited(action.get("args"))}}
        if config.get("allow_respond"):
            offers["response"] = {"type": "response", "args": "No."}
        rest = [_for_the_inbox(request)[0] for request in requests[1:]]
        return {kind: [offer, *rest] if value is requests else offer for kind, offer in offers.items()}
    is_per_call = first.get("type") == "tool_approval"
    if not (is_per_call or first.get("action_requests")):
        return None
    action = first if is_per_call else first["action_requests"][0]
    allowed = _decision_types(decode(question.schema)) if is_per_call else _allowed(first, action)
    if "edit" in allowed:
        changed = {"name": action.get("name"), "args": edited(action.get("args"))}
        offers["edit"] = {"type": "edit", "edited_action": changed}
    if "respond" in allowed:
        offers["respond"] = {"type": "respond", "message": "No."}
    if is_per_call:
        return offers
    rest = _for_the_middleware(first)[0]["decisions"][1:]
    return {kind: {"decisions": [offer, *rest]} for kind, offer in offers.items()}


def is_known(question: Question) -> bool:
    """Whether it says in which form it is answered."""
    return _by_its_form(question) is not None


def approval_for(question: Question, plain: Answer) -> Answer:
    pair = _by_its_form(question)
    return Answer("value", encode(pair[0])) if pair else plain


def rejection_for(question: Question, approval: Answer) -> Answer | None:
    if question.kind != "interrupt":
        return Answer("leave")
    if approval.kind != "value":
        return None
    pair = _by_its_form(question)
    no = pair[1] if pair else opposite(decode(approval.value))
    return None if no is None else Answer("value", encode(no))


def _by_its_form(question: Question) -> tuple[Any, Any] | None:
    value = decode(question.value)
    if isinstance(value, dict) and isinstance(value.get("action_requests"), list):
        return _for_the_middleware(value)
    if isinstance(value, dict) and value.get("type") == "tool_approval":
        # The middleware's per-call mode, where only the schema tells which decisions are allowed.
        return _decisions(value, _decision_types(decode(question.schema)))
    requests = value if isinstance(value, list) else [value]
    if requests and all(isinstance(request, dict) and "action_request" in request for request in requests):
        yes, no = zip(*map(_for_the_inbox, requests), strict=True)
        if not isinstance(value, list):
            return yes[0], no[0]
        return list(yes), None if None in no else list(no)
    if question.schema:
        schema = decode(question.schema)
        yes = _agreeing(example(_yes_first(schema, schema)))
        return yes, opposite(yes)
    return None


def _for_the_middleware(request: dict[str, Any]) -> tuple[Any, Any]:
    """LangChain's `HumanInTheLoopMiddleware`, which deepagents uses too: one decision for each action."""
    pairs = [_decisions(action, _allowed(request, action)) for action in request["action_requests"]]
    return {"decisions": [yes for yes, _ in pairs]}, {"decisions": [no for _, no in pairs]}


def _allowed(request: dict[str, Any], action: dict[str, Any]) -> Collection[str]:
    configs = {config.get("action_name"): config for config in request.get("review_configs", ())}
    return list(configs.get(action.get("name"), {}).get("allowed_decisions", ()))


def _decisions(action: dict[str, Any], allowed: Collection[str] | None) -> tuple[Any, Any]:
    """The allowed decision that comes nearest to a yes, and the no. With no way to reject, both are equal."""
    allowed = allowed or ("approve", "reject")
    reject = {"type": "reject"}
    yeses: list[dict[str, Any]] = [
        {"type": "approve"},
        {"type": "edit", "edited_action": {"name": action.get("name"), "args": action.get("args")}},
        {"type": "respond", "message": "Yes."},
    ]
    yes = next((decision for decision in yeses if decision["type"] in allowed), reject)
    return yes, reject if "reject" in allowed else yes


def _decision_types(schema: Any) -> list[str]:
    if not isinstance(schema, dict):
        return []
    if "discriminator" in schema:
        return list(schema["discriminator"].get("mapping", ()))
    only = schema.get("properties", {}).get("type", {}).get("const")
    return [only] if only else []


def _for_the_inbox(request: dict[str, Any]) -> tuple[Any, Any]:
    """Agent Inbox's `HumanInterrupt`. One that cannot be accepted or edited is no approval."""
    config = request.get("config") or {}
    ignore, refuse = {"type": "ignore"}, {"type": "response", "args": "No."}
    no = ignore if config.get("allow_ignore") else refuse if config.get("allow_respond") else None
    if config.get("allow_accept", True):
        return {"type": "accept"}, no
    if config.get("allow_edit"):
        return {"type": "edit", "args": request["action_request"]}, no
    if config.get("allow_ignore") and not config.get("allow_respond"):
        return ignore, None
    return {"type": "response", "args": "Yes, go ahead."}, None


def _yes_first(schema: Any, root: Any) -> Any:
    """An example takes the default or the first of a choice, and that may well be the no."""
    if isinstance(schema, list):
        return [_yes_first(item, root) for item in schema]
    if not isinstance(schema, dict):
        return schema
    choices = schema["enum"] if isinstance(schema.get("enum"), list) else []
    if yeses := list(filter(_holds_a_yes, choices)):
        return {"const": yeses[0]}
    for key in schema.keys() & {"anyOf", "oneOf"}:
        named = {"$defs": root.get("$defs")}
        agreeing = [part for part in schema[key] if _holds_a_yes(example({**named, key: [part]}))]
        schema = {**schema, key: agreeing or schema[key]}
    return {key: _yes_first(item, root) for key, item in schema.items()}


def _holds_a_yes(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_holds_a_yes, value.values()))
    return isinstance(value, str) and says_yes(value)


def _agreeing(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _agreeing(item) for key, item in value.items()}
    return True if isinstance(value, bool) else value


def opposite(yes: Any) -> Any:
    if isinstance(yes, dict):
        changed = {key: no for key, item in yes.items() if (no := opposite(item)) is not None}
        return yes | changed if changed else None
    return False if yes is True else _NO_FOR.get(yes.lower()) if isinstance(yes, str) else None
