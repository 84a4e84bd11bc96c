"""Input past the nesting limit is refused where it is read."""

import pytest

from receipts.made_up import replayproof
from replayproof.apps.effects import watch
from replayproof.errors import InputError
from replayproof.textfiles import MAX_NESTING, parse_json
from replayproof.wire.values import MAX_DEPTH, decode, encode
from support import write


def nested(levels):
    return "[" * levels + "1" + "]" * levels


def test_what_can_be_read_can_be_sent_to_a_worker():
    deepest = parse_json(nested(MAX_NESTING), "--input")
    assert MAX_NESTING == MAX_DEPTH and decode(encode(deepest)) == deepest
    assert decode(watch([], {"tool:pay": deepest}).stubs) == {"tool:pay": deepest}
    with pytest.raises(InputError, match="--input: nested too deeply: the limit is 60"):
        parse_json(nested(MAX_NESTING + 1), "--input")


@pytest.mark.parametrize("levels", [MAX_NESTING + 1, 5000])
@pytest.mark.parametrize(
    "arguments",
    [
        "--input DEEP",
        "--input @deep.json",
        "--answer DEEP",
        '--reject edit:{"order":DEEP}',
        "--then DEEP",
        "--context DEEP",
        '--configurable {"user":DEEP}',
        "--stub tool:pay=DEEP",
        "--replies deep.json",
        "--config deep.toml",
        "--config refers.toml",
    ],
)
def test_a_check_refuses_it_as_bad_input(tmp_path, monkeypatch, arguments, levels):
    deep = nested(levels)
    files = {"deep.json": deep, "deep.toml": f"input = {deep}", "refers.toml": 'input = "@deep.json"'}
    monkeypatch.chdir(write(tmp_path, {"app.py": "graph = None", **files}))
    result = replayproof("check", "app.py:graph", *arguments.replace("DEEP", deep).split())
    assert (result.exit_code, "nested too deeply" in result.output) == (2, True)
