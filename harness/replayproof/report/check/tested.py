"""The words for what a check tested, and for the findings that are not the graph's own."""

from replayproof.model.check import Tested
from replayproof.report.wording import counted

CALLER_HEADING = (
    "Any graph shows these if it is called with no lock, no answer ids or no record of answers. "
    "`replayproof init . --door sqlite` writes the code that mends them."
)


def tested_sentence(tested: Tested) -> str:
    questions = f"{counted(tested.approved, 'question')} approved and {tested.rejected} rejected"
    unreached = f", {len(tested.unreached)} not reached" if tested.unreached else ""
    search = f" The search could not run: {tested.search_obstacle}." if tested.search_obstacle else ""
    return f"Tested: {questions}{unreached}; {counted(len(tested.effects), 'effect')} seen.{search}"
