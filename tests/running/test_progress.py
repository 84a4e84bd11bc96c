import os
import re
import signal

import pytest

from replayproof.commands.bisect.search import by_halves, trials_left_by_halves
from replayproof.runner import meter
from support import ROOT, replayproof, write
from support.terminal import on_a_terminal

STORY = """
import os
from replayproof.story import scenario

@scenario(None)
def first(lab):
    lab.check("sum", 1 + 1, 2)

@scenario(None)
def second(lab):
    if os.path.exists("gate"):
        open("gate").close()
    lab.check("a name\\nof two lines", 1 + 1, 3)
"""
RUN = ["run", "story.py", "--jobs", 1, "--out", "run"]
TIME_LEFT = r"1 of 2 cases  50%\|.+\| \d\d:\d\d, \d\d:\d\d left"


def once_time_left_shows(action):
    waiting = [action]
    return lambda process, written: waiting and re.search(TIME_LEFT, written) and waiting.pop()(process)


def counted_by(shown):
    return {re.match(r"[\d,]+ (of [\d,]+ )?(\D+?) +\d+%", each)[2] for each in shown.bars}


@pytest.fixture
def gated(tmp_path):
    os.mkfifo(tmp_path / "gate")
    return write(tmp_path, {"story.py": STORY})


def test_a_terminal_gets_a_bar_with_the_time_left_which_fits_and_goes(gated):
    release = once_time_left_shows(lambda _: (gated / "gate").write_text(""))
    shown = on_a_terminal(*RUN, cwd=gated, columns=60, react=release)
    assert shown.exit_code == 1
    assert max(map(len, shown.bars)) == 59
    assert not any("%|" in line for line in shown.screen)
    assert any(line.startswith("Building") for line in shown.screen)
    assert "violated: second" in shown.screen


@pytest.mark.slow
def test_ctrl_c_clears_the_bar_of_a_terminal_that_has_no_size(gated):
    interrupt = once_time_left_shows(lambda process: process.send_signal(signal.SIGINT))
    shown = on_a_terminal(*RUN, cwd=gated, columns=0, react=interrupt)
    assert (shown.exit_code, max(map(len, shown.bars))) == (3, 79)
    assert not any("%|" in line for line in shown.screen)
    assert "Partial run: it stopped after 1 of 2 cases." in shown.screen


def test_a_pipe_gets_plain_lines_and_no_name_starts_one(tmp_path):
    write(tmp_path, {"story.py": STORY})
    piped = replayproof(*RUN, cwd=tmp_path)
    assert "%|" not in piped.output
    assert "a name\\nof two lines" in piped.stdout
    assert replayproof("verify", "no\nrun", cwd=tmp_path).stderr.startswith("error: no\\nrun")


def test_a_plain_callable_gets_lines(monkeypatch):
    monkeypatch.setattr(meter, "_SECONDS_BETWEEN_LINES", -1)
    lines = []
    assert list(meter.Meter(lines.append, "cases").over("ab", 2)) == ["a", "b"]
    assert lines == ["0 of 2 cases", "1 of 2 cases"]


@pytest.mark.parametrize("change_at", range(1, 12))
def test_a_bisection_never_takes_more_trials_than_it_foretold(change_at):
    seen, foretold = [None] * 12, []

    def observe(version):
        if seen[int(version)] is None:
            foretold.append(len(foretold) + trials_left_by_halves(seen))
            seen[int(version)] = int(version) >= change_at
        return seen[int(version)]

    list(by_halves(list(map(str, range(12))), observe))
    assert foretold == sorted(foretold, reverse=True)
    assert (foretold[0], foretold[-1] - len(foretold) in (0, 1), trials_left_by_halves(seen)) == (6, True, 0)


@pytest.mark.slow
def test_a_search_counts_generated_cases_or_goes_by_the_clock(tmp_path):
    search = ["explore", "saver", "--store", "memory", "--jobs", 1]
    assert on_a_terminal(*search, "--cases", 30, cwd=tmp_path).bars[0].startswith("0 of 30 generated cases")
    timed = on_a_terminal(*search, "--minutes", 0.05, cwd=tmp_path)
    assert any(re.fullmatch(r"\d+ generated cases .*, 00:0[0-2] left", each) for each in timed.bars)


@pytest.mark.slow
def test_a_check_shows_each_of_its_stages(tmp_path):
    skipped = (f"--skip={each}" for each in ("kills", "races", "failures", "streams", "turns"))
    given = ["--input", '{"order": 7}', "--answer", "true", "--var", "SHOP_TOKEN=s3cr3t", *skipped]
    app = ROOT / "tests/check/shop/sound.py"
    shown = on_a_terminal("check", f"{app}:plain", *given, "--jobs", 1, cwd=tmp_path)
    assert counted_by(shown) == {"trial runs", "reference cases", "cases with no mishap", "cases"}
    assert not any("%|" in line for line in shown.screen)
