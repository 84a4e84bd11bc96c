"""`call:module.function` fires when the function ends, through whichever reference it was called."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

from replayproof.worker.apps.calls import Interceptor
from replayproof.worker.apps.code_lines import defined_at, line_of, own_frame
from replayproof.worker.apps.effects import Effects


def install(effects: Effects) -> None:
    wraps = {target: functools.partial(_wrap, effects, f"call:{target}") for target in effects.named("call")}
    interceptor = Interceptor(dict(wraps))
    interceptor.install()
    effects.once_loaded.append(interceptor.finish)


def _wrap(effects: Effects, name: str, function: Any) -> Any:
    stubbed, signature = effects.is_stubbed(name), functools.cache(lambda: inspect.signature(function))

    def firing(arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
        line = line_of(own_frame()) or defined_at(function)
        return effects.firing(name, _by_name(signature, arguments, options), {"self", "cls"}, line)

    @functools.wraps(function, updated=())
    def call(*arguments: Any, **options: Any) -> Any:
        with firing(arguments, options):
            return effects.stub(name) if stubbed else function(*arguments, **options)

    @functools.wraps(function, updated=())
    async def call_async(*arguments: Any, **options: Any) -> Any:
        with firing(arguments, options):
            return effects.stub(name) if stubbed else await function(*arguments, **options)

    # A plain decorator around an async function still hands back something to await.
    is_async = any(map(inspect.iscoroutinefunction, (function, inspect.unwrap(function))))
    return call_async if is_async else call


def _by_name(
    signature_of: Callable[[], inspect.Signature], arguments: tuple[Any, ...], options: dict[str, Any]
) -> dict[str, Any]:
    try:
        signature = signature_of()
        bound = signature.bind(*arguments, **options)
    except (TypeError, ValueError):  # It has no signature, or a decorator supplies some arguments.
        return {"args": arguments, **options}
    bound.apply_defaults()
    named = dict(bound.arguments)
    for parameter in signature.parameters.values():
        if parameter.kind is parameter.VAR_KEYWORD:
            named.update(named.pop(parameter.name))
    return named
