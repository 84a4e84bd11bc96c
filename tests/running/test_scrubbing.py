import base64
import html
import json
from urllib.parse import quote, quote_plus, urlencode

import pytest

from replayproof.runner.scrubbing import Scrubber
from replayproof.wire.values import decode, encode
from support import replayproof, write
from support.stories import GRAPH

SECRET = "Hunter/2 'a' \"b\" \\\\ <&>%+\n\té😀Tail9"
SPELLINGS = {
    "plain": str,
    "repr": repr,
    "ascii": ascii,
    "bytes": lambda text: repr(text.encode()),
    "json": json.dumps,
    "json with slashes": lambda text: json.dumps(text, ensure_ascii=False).replace("/", "\\/"),
    "json in a repr": lambda text: repr(KeyError(json.dumps({"token": text}))),
    "url": quote,
    "form": quote_plus,
    "url in a url": lambda text: urlencode({"next": quote(text, safe="")}),
    "html": html.escape,
}


@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)
def test_a_secret_is_removed_however_it_is_escaped(spell):
    scrubbed = Scrubber({}, [SECRET]).text(f"before {spell(SECRET)} after")
    assert scrubbed.replace('"', "'") == f"before {spell('MARK')} after".replace("MARK", "<secret>").replace(
        '"', "'"
    )


@pytest.mark.parametrize("user", ["", "a", "ab"])
def test_a_secret_is_removed_from_the_middle_of_base64(user):
    header = base64.b64encode(f"{user}:{SECRET}".encode()).decode()
    assert len(Scrubber({}, [SECRET]).text(header)) <= len("....<secret>...")


def test_bytes_lose_the_secret_and_still_decode():
    scrubbed = Scrubber({}, [SECRET]).value(encode([b"\xff" + SECRET.encode()]))
    assert decode(scrubbed) == [b"\xff<secret>"]


def test_text_that_only_resembles_a_secret_stays():
    text = f"{SECRET.replace('/', '-')} {SECRET.replace('H', 'h')} " + "\\" * 10_000
    assert Scrubber({}, [SECRET]).text(text) == text


@pytest.mark.slow
def test_an_exception_that_quotes_a_variable_shows_it_nowhere(tmp_path):
    raises = """
import json, urllib.parse
def leak(session):
    token = os.environ["TOKEN"]
    raise ValueError(token, json.dumps(token), urllib.parse.quote(token), token.encode())
"""
    story = """
        from replayproof.story import scenario

        @scenario("graph.py:graph")
        def leaks(lab):
            lab.check("value", lab.process("caller").call("leak").value, 1)
        """
    write(tmp_path, {"graph.py": GRAPH + raises, "story.py": story})
    flags = ["--store", "memory", "--pass-variable", "TOKEN", "--out", "run"]
    result = replayproof("run", "story.py", *flags, cwd=tmp_path, env={"TOKEN": SECRET})
    saved = "".join(file.read_text() for file in (tmp_path / "run").rglob("*") if file.is_file())
    assert "<secret>" in result.stdout
    assert [part for part in ("Hunter", "Tail9") if part in result.output + saved] == []
