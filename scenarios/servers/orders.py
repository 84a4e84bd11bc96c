"""The app in shop/, as each server runs it, and what its stories observe."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from replayproof.story import Lab

if TYPE_CHECKING:
    from replayproof.apps.servers.story_client import ServedThread

SHOP = Path(__file__).with_name("shop")
GRAPH = "shop/order_graph.py:graph"
ON_SERVERS: dict[str, Any] = {
    "files": ["shop/langgraph.json", "shop/fastapi_service.py", "shop/ag_ui_service.py"],
    "optional": True,
}
ORDER = {"number": 1, "deposit": 100}
PAYMENT = "effect:call:bank.pay"
OUTCOME = "payments, and the thread"
WITH_A_KEY = "remedy: give the payment an idempotency key"
AS_APPROVED = [[100], "waits"]

_THREAD = "/orders/{thread}"
_ROUTES = {
    "start": {"post": _THREAD, "json": "{input}"},
    "questions": {"get": _THREAD},
    "answer": {"post": f"{_THREAD}/decision", "json": {"id": "{id}", "approved": "{answer}"}},
    "recover": {"post": f"{_THREAD}/recovery"},
}
_SERVICES = {
    "fastapi": ("fastapi_service.py:app", _ROUTES),
    "ag-ui": ("ag_ui_service.py:app", {"kind": "ag-ui", "path": "/agent"}),
}


def shop(lab: Lab, **more: Any) -> AbstractContextManager["ServedThread"]:
    """`more` goes into the server's table."""
    from replayproof.apps.servers.story_client import served  # Here, since every run loads this file.

    # Saves in the background would race with a kill.
    known = "langgraph.json#orders", {"kind": lab.store, "run": {"durability": "sync", **more.pop("run", {})}}
    target, table = _SERVICES.get(lab.store, known)
    return served(lab, f"{SHOP}/{target}", server=table | more, effects=["call:bank.pay:key=key"])


def asked(thread: "ServedThread") -> Any:
    """Starts the order, and returns its first question."""
    thread.start(ORDER)
    (question,) = thread.questions
    return question


def outcome(thread: "ServedThread") -> list[Any]:
    return [[call.arguments["cents"] for call in thread.calls], thread.status]


def outcome_with_keys(thread: "ServedThread") -> list[Any]:
    """At a provider that pays once for each idempotency key."""
    return [list({call.key: call.arguments["cents"] for call in thread.calls}.values()), thread.status]
