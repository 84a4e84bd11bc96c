"""`tool:NAME` fires when the tool ends. `tool:*` stands for every tool."""

from __future__ import annotations

import asyncio
import contextlib
import functools
from collections.abc import Iterator
from typing import Any

from langchain_core.tools import BaseTool

from replayproof.worker.apps import arrival
from replayproof.worker.apps.code_lines import defined_at, line_of, own_frame
from replayproof.worker.apps.effects import Effects


def install(effects: Effects) -> None:
    """Every way to invoke a tool ends in these two methods, also where no callback is passed on."""
    run, arun = BaseTool.run, BaseTool.arun

    @functools.wraps(run)
    def watched_run(tool: BaseTool, tool_input: Any, *arguments: Any, **options: Any) -> Any:
        arrival.tool_arrives()
        with _running(effects, tool, tool_input, options):
            return run(_or_stub(effects, tool), tool_input, *arguments, **options)

    @functools.wraps(arun)
    async def watched_arun(tool: BaseTool, tool_input: Any, *arguments: Any, **options: Any) -> Any:
        effects.stragglers.add(ended := asyncio.get_running_loop().create_future())
        try:
            with _running(effects, tool, tool_input, options):
                return await arun(_or_stub(effects, tool), tool_input, *arguments, **options)
        finally:
            effects.stragglers.discard(ended)
            ended.set_result(None)

    BaseTool.run, BaseTool.arun = watched_run, watched_arun  # type: ignore[assignment,method-assign]


@contextlib.contextmanager
def _running(effects: Effects, tool: BaseTool, given: Any, options: dict[str, Any]) -> Iterator[None]:
    effects.tools_run.add(tool.name)
    token = effects.witness.tool.set(tool.name)
    try:
        with _firing(effects, tool, given, options):
            effects.tasks.is_in_tool(tool.name)
            yield
    finally:
        effects.tasks.is_in_tool(None)
        effects.witness.tool.reset(token)


def _firing(effects: Effects, tool: BaseTool, given: Any, options: dict[str, Any]) -> Any:
    name = f"tool:{tool.name}"
    if not effects.is_watched(name):
        return effects.firing(name, {}, set(), None)
    line = defined_at(tool) or line_of(own_frame())
    if not isinstance(given, dict):
        return effects.firing(name, {"input": given}, set(), line)
    schema = tool.tool_call_schema
    injected = set() if isinstance(schema, dict) else set(given) - set(schema.__annotations__)
    given = {"tool_call_id": options.get("tool_call_id"), **given}
    return effects.firing(name, given, injected | {"tool_call_id"}, line)


def _or_stub(effects: Effects, tool: BaseTool) -> BaseTool:
    if not effects.is_stubbed(name := f"tool:{tool.name}"):
        return tool
    return _StubTool(name=tool.name, description="", args_schema=tool.args_schema, value=effects.stub(name))


class _StubTool(BaseTool):
    value: Any = None

    def _run(self, *arguments: Any, **options: Any) -> Any:
        return self.value
