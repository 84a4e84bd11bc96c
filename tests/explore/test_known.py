import pytest

from replayproof.commands.explore.known import KNOWN, SWITCH
from replayproof.model.exploration import ShrunkCase
from replayproof.model.verdicts import Hazard


def shrunk(known, *more, store=None):
    code, _, how = known.symptoms[0].partition(": ")
    store = store or ("sqlite" if known.is_of_sql_savers or SWITCH in known.needs else None)
    unused = {"detail": "", "script": "", "line": 1, "number": 0, "cases": 1, "confirmed": True}
    return ShrunkCase(
        code=code, how=how, takes=[*known.needs, *more], environments=["default"], store=store, **unused
    )


@pytest.mark.parametrize("known", KNOWN, ids=lambda known: known.name)
def test_a_hazard_excuses_its_own_case_and_none_that_takes_more(known):
    assert isinstance(known.hazard, Hazard)
    assert known.fits(shrunk(known))
    assert not known.fits(shrunk(known, "a restart"))


def test_what_only_a_saver_shows_is_not_excused_as_langgraphs_own():
    excusing = {each.name for each in KNOWN if each.fits(shrunk(each, store="theirs"))}
    assert excusing == {"LAST_ANSWER_IS_NOT_STORED", "ID_OF_A_LATER_RELEASE"}
