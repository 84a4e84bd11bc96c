"""A batch of generated cases as a scenario, so that it runs, shards, travels and reruns as any other."""

from typing import Any

from replayproof.explore.graphs import GRAPHS
from replayproof.explore.savers import SAVERS
from replayproof.explore.search import Search, Unjudged, symptom_of
from replayproof.explore.workers import Workers
from replayproof.model.verdicts import Judgement
from replayproof.processes import ProcessFailure
from replayproof.story import Lab, scenario
from replayproof.story.backstage import Backstage

SEARCHES: dict[str, Search[Any]] = {"graphs": GRAPHS, "saver": SAVERS}


@scenario(needs={"interrupt-ids"})
def generated_cases_agree_with_their_oracle(
    lab: Lab, search: str, seed: int, first: int, count: int, switches: bool
) -> None:
    """Each case that departs from its oracle is a check, with its symptoms and the features that it uses."""
    chosen, workers, backstage = SEARCHES[search], Workers(lab), Backstage(lab)
    if search == "graphs" and lab.has("async"):
        lab.require("async-interrupt")
    sound = 0
    for number in range(first, first + count):
        case = chosen.case(workers, seed, number, switches=switches)
        try:
            symptoms = sorted(list(symptom_of(fault)) for fault in chosen.play(case, workers).faults)
        except (Unjudged, ProcessFailure) as error:
            if not workers.has_started:
                raise
            backstage.record(Judgement(f"case {number}", str(error), None, "error"))
            continue
        sound += not symptoms
        if symptoms:
            lab.check(f"case {number}", {"symptoms": symptoms, "uses": sorted(chosen.features(case))}, None)
    backstage.record(Judgement("cases that agree", sound, sound, "holds"))
