"""A result that confinement caused is an error, and never a finding about the app."""

from collections.abc import Sequence

from replayproof.confinement.refusals import Refusal
from replayproof.judging import refusals
from replayproof.judging.faults import Fault
from replayproof.plays.history import History

# A task that is resumed repeats its calls, whatever was refused on the way.
_REPEATS = ("effect-repeated", "effect-unnamed", "key-unstable")


def why_it_raised(history: History, all_refused: Sequence[Refusal]) -> str | None:
    raised, refusal = history.end.raised, refusals.behind_the_error(history, all_refused)
    return f"The app raised {raised.type} after it was {_refused(refusal)}" if raised and refusal else None


def sifted(faults: list[Fault], history: History, control: History | None) -> tuple[list[Fault], str | None]:
    """The faults that stand, and the error that takes the place of those which a refusal may have caused."""
    met = refusals.met_in(history)

    def cleared(fault: Fault) -> Sequence[Refusal]:
        if fault.code in _REPEATS and fault.how != "retry" and not history.unrealistic:
            return met
        # A hazard shows against the control, so a refusal that the control met too does not explain it.
        is_a_hazard = fault.verdict == "hazard" and fault.code != "retry-repeats"
        return refusals.met_in(control) if control and is_a_hazard else ()

    found = refusals.sifted(faults, met, cleared)
    if not found or found[-1].verdict != "unknown":
        return found, history.unrealistic if met else None
    error = (
        f"A run went wrong, but cannot be judged, since the app was {_refused(found[-1].facts['refusal'])}"
    )
    return [fault for fault in found if fault.verdict != "unknown"], history.unrealistic or error


def _refused(refusal: Refusal) -> str:
    return f"refused {refusal}. {refusal.remedy}"
