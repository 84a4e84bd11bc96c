"""A result that confinement caused is an error, and never a finding about the app."""

from collections.abc import Sequence

from replayproof.confinement.refusals import CLIENT_ERROR, Refusal
from replayproof.judging.faults import Fault
from replayproof.plays.history import History

# A task that is resumed repeats its calls, whatever was refused on the way.
_REPEATS = ("effect-repeated", "effect-unnamed", "key-unstable")


def met_in(history: History) -> list[Refusal]:
    """Those of its requests. What was refused at import, or to a thread started then, is not among them."""
    return list(dict.fromkeys(moment.event for moment in history.each(Refusal)))


def why_it_raised(history: History, all_refused: Sequence[Refusal]) -> str | None:
    """If the run raised, and a refusal may be the cause."""
    raised = history.end.raised
    if not raised or raised.origin == "planned":
        return None
    causes = met_in(history) or (all_refused if CLIENT_ERROR.search(raised.type) else [])
    return f"The app raised {raised.type} after it was {_refused(causes[-1])}" if causes else None


def sifted(faults: list[Fault], history: History, control: History | None) -> tuple[list[Fault], str | None]:
    """The faults that stand, and the error that takes the place of those which a refusal may have caused.

    A hazard shows against the control, so a refusal that the control met too does not explain it.
    """
    met = met_in(history)
    new = [refusal for refusal in met if control is None or refusal not in met_in(control)]

    def stands(fault: Fault) -> bool:
        if fault.code in _REPEATS and fault.how != "retry" and not history.unrealistic:
            return True
        return not (met if fault.verdict == "violated" or fault.code == "retry-repeats" else new)

    standing = list(filter(stands, faults))
    if len(standing) == len(faults):
        return faults, history.unrealistic if met else None
    error = f"A run went wrong, but cannot be judged, since the app was {_refused((new or met)[-1])}"
    return standing, history.unrealistic or error


def _refused(refusal: Refusal) -> str:
    return f"refused {refusal}. {refusal.remedy}"
