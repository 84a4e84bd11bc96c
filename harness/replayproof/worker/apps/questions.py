"""Watching `interrupt()`, and answering on the spot for the run that never pauses."""

from __future__ import annotations

import collections
import functools
from typing import Any

from langgraph.errors import GraphInterrupt

from replayproof.judging.differences import Generated, differences
from replayproof.plays.events import Ask
from replayproof.plays.history import Delivery
from replayproof.wire.values import decode
from replayproof.worker.apps.calls import Interceptor
from replayproof.worker.apps.code_lines import frames_of_this_task, line_of, own_frame
from replayproof.worker.apps.witness import Witness
from replayproof.worker.compat import resuming
from replayproof.worker.steps import id_of


class QuestionWatch:
    def __init__(self, witness: Witness) -> None:
        self._witness = witness
        self._counts: collections.Counter[str] = collections.Counter()
        self.unanswered: list[tuple[str | None, Ask]] = []
        """With the id of the interrupt that each raised."""

    def install(self) -> None:
        if resuming.interrupt is None:
            return
        # Apps hold it under names of their own, so the function itself gets another body.
        interceptor = Interceptor({"langgraph.types.interrupt": self._wrap})
        interceptor.install()
        interceptor.finish()

    def begin(self) -> None:
        self._counts.clear()
        self.unanswered.clear()

    def _wrap(self, interrupt: Any) -> Any:
        @functools.wraps(interrupt)
        def watched(value: Any, *arguments: Any, **options: Any) -> Any:
            witness, frame = self._witness, own_frame()
            by, shown = witness.current(), witness.portable(value)
            index = self._counts[by.id]
            self._counts[by.id] += 1
            for call in witness.open_calls.get():
                call.asks = True
            caller = next(each for each in frames_of_this_task() if each.f_code.co_name == "interrupt").f_back
            ask = functools.partial(
                Ask, by, index, shown, line=line_of(frame), by_library=frame is not caller
            )
            try:
                if spot := self._on_the_spot(by.node, shown):
                    answer = _validated(decode(spot.answer.value), options.get("response_schema"))
                else:
                    answer = interrupt(value, *arguments, **options)
            except GraphInterrupt as pause:
                self.unanswered.append((id_of(pause.args[0][0]), ask()))
                witness.see(ask())
                raise
            witness.see(ask(answered=True, answer=witness.portable(answer)))
            return answer

        return watched

    def _on_the_spot(self, node: str, shown: Any) -> Delivery | None:
        waiting = self._witness.on_the_spot
        own = [each for each in waiting if each.question.kind == "interrupt" and each.question.node == node]
        same = (each for each in own if not differences(each.question.value, shown, Generated()))
        if chosen := next(same, own[0] if own else None):
            waiting.remove(chosen)
        return chosen


def _validated(answer: Any, schema: Any) -> Any:
    """As `interrupt()` does with an answer that it is resumed with."""
    if schema is None or isinstance(schema, dict):
        return answer
    from pydantic import TypeAdapter

    return TypeAdapter(schema).validate_python(answer)
