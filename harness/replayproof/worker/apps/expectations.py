"""`--expect`: the user's own assertions on a run."""

from __future__ import annotations

import traceback
import types
from typing import Any

from replayproof.plays.history import Unmet
from replayproof.plays.host import Expect
from replayproof.wire.values import decode
from replayproof.wire.watching import FindFunctions
from replayproof.worker.apps.code_lines import defined_at, raised_at
from replayproof.worker.apps.user_functions import arguments_for, resolved
from replayproof.worker.endings import Refused
from replayproof.worker.handlers import serves
from replayproof.worker.session import Session
from replayproof.worker.steps import plain


class _Fields(types.SimpleNamespace):
    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]


@serves(FindFunctions)
def find(session: Session, request: FindFunctions) -> None:
    for name in request.names:
        if not callable(resolved(name, name.rpartition("/")[2])):
            raise Refused(f"{name.rpartition('/')[2]} is not a function.")


@serves(Expect)
def expect(session: Session, request: Expect) -> list[Unmet]:
    run = _Fields(
        calls=[
            _Fields(
                effect=each.effect, node=each.by.node, arguments=decode(each.arguments), key=decode(each.key)
            )
            for each in request.calls
        ],
        questions=[decode(each.question.value) for each in request.deliveries],
        answers=[decode(each.answer.value) for each in request.deliveries],
        rejected=any(each.rejects for each in request.deliveries),
        state=plain(session.call(session.graph, "get_state", session.config()).values),
    )
    return list(filter(None, (_unmet(session, name, run) for name in request.functions)))


def _unmet(session: Session, written: str, run: _Fields) -> Unmet | None:
    function, name = resolved(written, "--expect"), written.rpartition(":")[2]
    arguments = arguments_for(function, {"run": run, **vars(run)}, ["run"])
    try:
        if session.settled(function(**arguments)) is False:
            return Unmet(name, "", defined_at(function))
    except AssertionError as error:
        if _is_spelled_out(error):
            return Unmet(name, str(error), raised_at(error))
        return Unmet(name, "", raised_at(error), text=str(error))
    except Exception as error:
        return Unmet(name, type(error).__name__, raised_at(error), crashed=True, text=str(error))
    return None


def _is_spelled_out(error: AssertionError) -> bool:
    """A message that stands in the code as it is holds no value."""
    frames = traceback.walk_tb(error.__traceback__)
    return any(str(error) in frame.f_code.co_consts for frame, _ in frames)
