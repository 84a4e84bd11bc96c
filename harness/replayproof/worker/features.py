"""Capabilities of the installed release, found by looking for names and parameters."""

from __future__ import annotations

import functools
import importlib
import importlib.util
import inspect
from typing import Any, NamedTuple

from replayproof.wire.sessions import ProbeRelease
from replayproof.worker.handlers import serves
from replayproof.worker.session import Session


class Sign(NamedTuple):
    """Something that a release has if it has the capability."""

    module: str
    attribute: str | None = None
    """Without one, the module is only looked for, not imported."""
    parameter: str | None = None


# Any one sign is enough, since releases rename things.
FEATURES: dict[str, list[Sign]] = {
    "interrupt": [Sign("langgraph.types", "interrupt")],
    "interrupt-ids": [
        Sign("langgraph.types", "Interrupt", "id"),
        Sign("langgraph.types", "Interrupt.interrupt_id"),
    ],
    "durability": [Sign("langgraph.pregel", "Pregel.stream", "durability")],
    "functional-api": [Sign("langgraph.func", "entrypoint.final")],
    "deferred-nodes": [Sign("langgraph.graph", "StateGraph.add_node", "defer")],
    "node-cache": [Sign("langgraph.graph", "StateGraph.add_node", "cache_policy")],
    # Before Python 3.11, LangGraph cannot hand its config to an async node's interrupt().
    "async-interrupt": [Sign("asyncio", "create_task", "context")],
    "tool-node": [Sign("langgraph.prebuilt", "ToolNode")],
    "tool-wrappers": [Sign("langgraph.prebuilt", "ToolNode", "wrap_tool_call")],
    "node-input-schema": [Sign("langgraph.graph", "StateGraph.add_node", "input_schema")],
    "delta-channel": [Sign("langgraph.channels.delta", "DeltaChannel")],
    "delete-thread": [Sign("langgraph.checkpoint.base", "BaseCheckpointSaver.delete_thread")],
    "encrypted-serializer": [Sign("langgraph.checkpoint.serde.encrypted", "EncryptedSerializer")],
    "pickle-fallback": [Sign("langgraph.checkpoint.serde.jsonplus", "JsonPlusSerializer", "pickle_fallback")],
    "strict-msgpack": [
        Sign("langgraph.checkpoint.serde.jsonplus", "JsonPlusSerializer", "allowed_msgpack_modules")
    ],
    "sqlite-store": [Sign("langgraph.store.sqlite")],
    # SqliteStore imports it without requiring it, and newer sets no longer bring it along.
    "orjson": [Sign("orjson")],
}
_SPELLINGS = {
    "context": [Sign("langgraph.pregel", "Pregel.stream", "context")],
    "checkpoint-during": [Sign("langgraph.pregel", "Pregel.stream", "checkpoint_during")],
    "interrupts-in-result": [Sign("langgraph.types", "StateSnapshot.interrupts")],  # Both came in 0.4.0.
}


@functools.cache
def has(capability: str) -> bool:
    return any(map(_shows, {**FEATURES, **_SPELLINGS}[capability]))


@serves(ProbeRelease)
def probe(session: Session, request: ProbeRelease) -> dict[str, bool]:
    importlib.import_module("langgraph.graph")
    if _exists("langgraph.prebuilt"):
        importlib.import_module("langgraph.prebuilt")
    return {capability: has(capability) for capability in FEATURES}


def _shows(sign: Sign) -> bool:
    if not _exists(sign.module):
        return False
    if sign.attribute is None:
        return True
    found: Any = importlib.import_module(sign.module)
    for name in sign.attribute.split("."):
        if not hasattr(found, name):
            return False
        found = getattr(found, name)
    return sign.parameter is None or sign.parameter in inspect.signature(found).parameters


def _exists(module: str) -> bool:
    parent = module.rpartition(".")[0]
    return (not parent or _exists(parent)) and importlib.util.find_spec(module) is not None
