from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from replayproof import textfiles
from replayproof.environments import project_files, saved_lock
from replayproof.environments.interpreters import find_interpreter
from replayproof.environments.locks import Pin, lock_text, pins_in
from replayproof.environments.project_files import find_lock
from replayproof.errors import InputError

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)
names = st.sampled_from(["langgraph", "langgraph-checkpoint", "pydantic-core", "a", "zope-interface", "h11"])
versions = st.sampled_from(["1", "0.4.10", "1.2.0a1", "2026.7.22", "1.0.post1", "1!2.0+local"])
hashes = st.lists(st.binary(min_size=32, max_size=32).map(lambda b: f"sha256:{b.hex()}"), max_size=2)
pin_sets = st.lists(
    st.builds(Pin, names, versions, hashes.map(lambda found: tuple(sorted(found)))),
    min_size=1,
    unique_by=lambda pin: pin.name,
)


def read_needs(text, path):
    return project_files.read_needs(text, path, lambda allowed: find_interpreter(None, allowed=allowed))


@seeded
@given(pin_sets, st.data())
def test_any_way_of_saving_pins_reads_as_those_pins(pins, data):
    def any_of(*choices):
        return data.draw(st.sampled_from(choices))

    lines = []
    for pin in pins:
        name = any_of(str.upper, str.title, str)(pin.name).replace("-", any_of("-", "_", "."))
        line = f"{any_of('', '  ', chr(9))}{name}{any_of('', '[x]', ' [x, y]')}"
        line += (
            f"{any_of('==', ' == ', chr(160) + '==')}{pin.version}{any_of('', ' ; os_name != ' + repr('x'))}"
        )
        for found in pin.hashes:
            line += (
                any_of(" ", " \\\n   ", " \\ \n")
                + any_of("--hash=", "--hash ")
                + any_of(str, str.upper)(found)
            )
        lines += [any_of("", "# café \\", "--pre", "--trusted-host h"), line + any_of("", "  ", " # why==1")]
    text = "\n".join(lines).replace("\n", any_of("\n", "\r\n", "\r"))
    content = text.encode(any_of("utf-8", "utf-8-sig", "utf-16"))

    needs = read_needs(textfiles.decode(content, "r.txt"), Path("r.txt"))

    assert [Pin(need.name, need.pinned, need.hashes) for need in needs.wanted] == pins


@seeded
@given(pin_sets)
def test_a_written_lock_reads_back_by_both_readers(pins):
    text = lock_text(pins, python="3.12.4", resolved_for="3.12", requirements_sha256="ab" * 32)
    assert set(pins_in(text, "lock")) == set(pins)
    assert {Pin(w.name, w.pinned, w.hashes) for w in read_needs(text, Path("lock")).wanted} == set(pins)
    assert (saved_lock(text, "x").python, saved_lock(text, "x").requirements_sha256) == ("3.12.4", "ab" * 32)


PIECES = [
    "a",
    "==1",
    "-",
    "--",
    "-r",
    "-e ",
    "[",
    "]",
    ";",
    " ",
    "\\",
    "\n",
    "#",
    "@",
    "--hash=",
    "\0",
    "'",
    ".whl",
]


@settings(seeded, max_examples=300)
@given(st.lists(st.sampled_from([*PIECES, "[[package]]\n", "version=1\n", "git+x://"])).map("".join))
def test_any_text_is_read_or_refused_with_the_files_name(text):
    try:
        assert read_needs(text, Path("nowhere/r.txt")).wanted
    except InputError as error:
        assert "r.txt" in str(error)


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("a==1\nlanggraph=1.2", r"line 2: .*\nWrite langgraph==1.2"),
        ("a==1\n\nA==2", r"line 3: .*conflicts with .*line 1"),
        ("-r missing.txt", 'line 1: there is no file "missing.txt"'),
        ("-r requirements.txt", "includes itself"),
        ("--index-ulr x", 'Did you mean "--index-url"'),
        ("a==1\n  --hash=sha256:" + "0" * 64, "line 2: this hash belongs to no package"),
        ("a==1 --hash=sha256:abc", "not a whole hash"),
        ("# nothing\n", "names no package"),
        ("<<<<<<< HEAD\na==1", "line 1: .* is not a requirement"),
        ("version = 2\n[[package]]", "uv cannot read it"),
        ("version = 1\n[[package]]\nname = 'a'", "uv cannot read it"),
        ("[project]\ndependencies = 'langgraph'", "Expected `array`, got `str` - at `dependencies`"),
        ("[project]\ndependencies = ['a']\nrequires-python = '3.11'", "Invalid specifier: '3.11'"),
        ("[project]\ndependencies = ['A']\n[tool.uv.sources]\na.path = '../a'", '"a" has its own source'),
        ("certifi @ file:///croot/certifi_17/work", "pip list --format=freeze"),
        (b"a==1\n# caf\xe9\n", "line 2: not UTF-8"),
    ],
)
def test_a_bad_file_names_its_line_and_cause(save, text, told):
    path = Path(save(text))
    with pytest.raises(InputError, match=told):
        read_needs(textfiles.read_text(path), path)


def test_a_pyproject_is_told_by_its_content(save):
    path = Path(save("[project]\ndependencies = ['langgraph==1.0.0']", "old.TOML"))
    assert [wanted.name for wanted in read_needs(path.read_text(), path).wanted] == ["langgraph"]


def test_a_saved_lock_cannot_steer_the_installer():
    with pytest.raises(InputError, match="not a line of a lock"):
        saved_lock("a==1\n--index-url http://127.0.0.1/simple\n", "x")


def test_a_folder_with_two_tools_locks_is_ambiguous(save):
    folder = Path(save("")).parent
    assert find_lock(folder).name == "requirements.txt"
    save("", "uv.lock")
    assert find_lock(folder).name == "uv.lock"
    save("", "poetry.lock")
    with pytest.raises(InputError, match="holds both"):
        find_lock(folder)


def test_a_repeated_json_key_must_repeat_its_value_exactly():
    assert repr(textfiles.parse_json('{"a": NaN, "a": NaN}', "x")) == "{'a': nan}"
    with pytest.raises(InputError, match="two different values"):
        textfiles.parse_json('{"a": 1, "a": true}', "x")


def test_json_comes_inline_or_from_a_file_as_powershell_saves_it(save):
    assert textfiles.read_json('{"a": [1]}', "--input") == {"a": [1]}
    assert textfiles.read_json("@" + save('{"é":\r\n1}'.encode("utf-16")), "--input") == {"é": 1}


@pytest.mark.parametrize(
    ("given_text", "told"),
    [
        ("True", "--answer, line 1, column 1"),
        ('{"ok": true, "ok": false}', "two different values"),
        ("[" * 100_000, "nested too deeply"),
        ("@missing.json", "missing.json: cannot be read"),
    ],
    ids=["python", "repeated key", "deep", "missing"],
)
def test_bad_json_is_refused(given_text, told):
    with pytest.raises(InputError, match=told):
        textfiles.read_json(given_text, "--answer")
