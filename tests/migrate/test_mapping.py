import tomllib
from typing import TypedDict

import pytest
from langgraph.types import interrupt

from migrate.test_moves import chain
from replayproof.commands.audit.suggesting import suggested_mapping
from replayproof.commands.migrate.mapping import MappingFile
from replayproof.errors import InputError
from replayproof.judging.faults import Fault
from replayproof.wire.migrations import Renames
from replayproof.worker.moves.naming import naming_of
from replayproof.worker.scan.outline import outline_of


class Before(TypedDict):
    amount: int
    count: int
    order: dict
    notes: bytes


class After(TypedDict):
    total: int
    cents: int
    order: dict
    currency: str


def naming():
    def graph(state, desk, review, check, pay, amount):
        ask = eval(f"lambda state: interrupt(state[{amount!r}])", {"interrupt": interrupt})
        inner = chain(state, **{check: lambda state: None, review: ask}).compile()
        return outline_of(chain(state, first=print, **{desk: inner, pay: repr}).compile())

    return naming_of(
        graph(Before, "desk", "review", "check", "pay", "amount"),
        graph(After, "the office", "sign_off", "reviewed", "pay", "cents"),
    )


def fitted(folder, content):
    (folder / "convert.py").touch()
    (folder / "m.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
    mapping = MappingFile.read(folder / "m.toml")
    return mapping.fitted([naming()]), mapping.converters(folder / "project")


def test_the_suggestion_goes_by_the_code_and_leaves_to_the_user_what_that_cannot_tell(tmp_path):
    text = suggested_mapping([naming()], [Fault("class-missing", "violated", facts={"key": "order"})])
    nodes = {"desk": "the office", "desk/check": "reviewed", "desk/review": "sign_off"}
    keys = {"amount": "cents", "count": "total"}
    assert tomllib.loads(text) == {"nodes": nodes, "keys": keys, "values": {}, "defaults": {}}
    assert {'# notes = "?"', '# order = "convert.py:order"', '# currency = "?"'} <= set(text.splitlines())
    assert fitted(tmp_path, text)[0] == [Renames(nodes, keys)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_mapping_is_read_as_people_save_it(tmp_path, encoding):
    text = '[keys]\r\namount = "cents"  # ça\r\n[values]\r\ncents = "convert.py:cents"\r\n'
    assert fitted(tmp_path, text.encode(encoding)) == (
        [Renames({}, {"amount": "cents"})],
        {"amount": f"{tmp_path}/convert.py:cents"},
    )
    with pytest.raises(InputError, match="line 2: "):
        fitted(tmp_path, text.replace("amount", "sum").encode(encoding))


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        ("[node]", 'Did you mean "nodes"'),
        ('nodes = "desk"', "no table"),
        ('[nodes];dsk = "the office"', 'old code has no node "dsk". Did you mean "desk"'),
        ('[nodes];review = "sign_off"', 'Did you mean "desk/review"'),
        ('[nodes];desk = "ofice"', 'new code has no node "ofice"'),
        ('[nodes];"desk/review" = "sign_off"', 'inside "desk" or what that is mapped to'),
        ('[nodes];desk.review = "sign_off"', '"desk/review"'),
        ('[nodes];desk = "pay"', '"pay" and "desk" would both become "pay"'),
        ('[nodes];desk = "the office";pay = "the office"', "would both become"),
        ('[nodes];desk = "the office";"desk/check" = "sign_off";"desk/review" = "sign_off"', "would both"),
        ('[keys];amount = "cent"', 'new code has no key "cent". Did you mean "cents"'),
        ('[keys];amount = "cents";count = "cents"', '"amount" and "count" would both become "cents"'),
        ('[keys];amount = "order"', "would both become"),
        ("[keys];amount = 100", "a text in quotes"),
        ('[values];sum = "convert.py:sum"', 'old code has no key "sum"'),
        ('[values];amount = "convert.py:amount"', 'new code has no key "amount"'),
        ('[values];order = "convert.py"', "FILE.py:FUNCTION"),
        ('[values];order = "other.py:order"', "there is no other.py"),
        ('[keys];amount = "cents";[values];amount = "convert.py:a";cents = "convert.py:b"', "other name"),
        ('[defaults];currency = "EUR";unit = 1', 'new code has no key "unit"'),
    ],
)
def test_an_entry_that_cannot_work_is_refused_with_its_line(tmp_path, lines, said):
    with pytest.raises(InputError) as refusal:
        fitted(tmp_path, "# Ours.\n" + lines.replace(";", "\n") + "\n\n# The end.")
    assert str(refusal.value).startswith(f"{tmp_path}/m.toml, line {lines.count(';') + 2}: ")
    assert said in str(refusal.value)
