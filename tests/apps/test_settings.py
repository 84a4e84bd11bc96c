import json

import pytest

from replayproof.apps.effects import NamedEffect, parse_effect
from replayproof.apps.options import OPTIONS, AppOptions
from replayproof.apps.project import locate
from replayproof.apps.settings import load_settings, parse_address
from replayproof.cli import main
from replayproof.cli.app_options import given_options
from replayproof.errors import InputError


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "my café"
    (root / "src/shop").mkdir(parents=True)
    for name in ("app.py", "src/shop/__init__.py", "src/shop/flow.py", "pyproject.toml", "requirements.txt"):
        (root / name).touch()
    return root


def settings(root, **given):
    return load_settings(locate(f"{root}/app.py:graph"), AppOptions(**given))


def test_a_file_in_a_package_goes_by_its_full_name(root):
    project = locate(f"{root}/src/shop/flow.py:graph")
    assert (project.target, project.root, project.paths[0]) == ("shop.flow:graph", root, root / "src")
    assert (project.name, project.lock()) == ("src/shop/flow.py:graph", root / "requirements.txt")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_langgraph_json_gives_the_graph_and_its_variables(root, encoding):
    config = {"graphs": {"a": "./app.py:graph", "b": {"path": ".\\src\\shop\\flow.py:made"}}, "env": ".env"}
    (root / "langgraph.json").write_text(json.dumps(config, indent=1), encoding, newline="\r\n")
    (root / ".env").write_text('# keys\nexport TOKEN="two words"\n', encoding, newline="\r\n")
    assert locate(f"{root}/langgraph.json#a").target == f"{root}/app.py:graph"
    project = locate(f"{root}/langgraph.json#b")
    assert (project.target, project.variables) == ("shop.flow:made", {"TOKEN": "two words"})


def test_a_workspace_member_uses_the_workspace_lock(tmp_path):
    (tmp_path / "member").mkdir()
    (tmp_path / "member/pyproject.toml").touch()
    (tmp_path / "member/app.py").touch()
    assert locate(f"{tmp_path}/member/app.py:graph").lock() is None
    (tmp_path / "uv.lock").write_text('[[package]]\nname = "member"\nsource = { editable = "member" }\n')
    assert locate(f"{tmp_path}/member/app.py:graph").lock() == tmp_path / "uv.lock"


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        ("ap.py:graph", 'Did you mean "app.py"'),
        ("app.py", "does not name a graph"),
        ("langgraph.json#suport", 'Did you mean "support"'),
        ("langgraph.json", "needs a #name"),
        ("langgraph.json#gone", 'graph "gone": There is no file'),
    ],
)
def test_a_graph_that_is_not_there_is_refused(root, graph, message):
    (root / "langgraph.json").write_text('{"graphs": {"support": "app.py:graph", "gone": "gone.py:graph"}}')
    with pytest.raises(InputError, match=message):
        locate(f"{root}/{graph}")


@pytest.mark.parametrize("file", ["replayproof.toml", "pyproject.toml"])
def test_flags_replace_values_and_add_effects(root, file):
    header = "[tool.replayproof]\n" if file == "pyproject.toml" else ""
    body = (
        'input = "@in.json"\nanswer = true\nreject = false\neffect = "node:pay"\nenv = "requirements.txt"\n'
    )
    (root / file).write_text(header + body, "utf-8-sig")
    (root / "in.json").write_text('{"order": 7}', "utf-16")
    loaded = settings(root, answers=["yes"], effects=["tool:mail"])
    options = loaded.options
    assert (options.input, options.answers, options.rejections) == ({"order": 7}, ["yes"], [False])
    assert options.envs == [str(root / "requirements.txt")]
    assert [effect.name for effect in loaded.effects] == ["node:pay", "tool:mail"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('efects = ["node:pay"]', 'Did you mean "effects"'),
        ("input = {\n", "replayproof.toml.*TOML"),
        ("answer = 1\nanswers = [2]", "both give"),
        ('pauses = 1\ndurability = "always"', "(?s)line 2.*durability.*one of: async, exit, sync"),
        ("sample = 0", ">= 1"),
        ('[paths.small]\neffect = "node:pay"', 'no option "effects"'),
        ('stubs = {"node:pay" = 1}', "cannot be stubbed"),
        ('pass-variables = ["REPLAYPROOF_UNSET"]', "is not set"),
        ('replies = "none.json"', "none.json"),
        ('[replayproof]\neffects = ["node:pay"]', 'no option "replayproof"'),
        ('effects = ["node:pay"]\n[tool.replayproof]\nanswer = 1', "outside"),
    ],
)
def test_a_faulty_config_names_the_cause(root, text, message):
    (root / "replayproof.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        settings(root)


def test_files_are_named_relative_to_the_config_file_and_words_stay(root):
    for name in ("latest", "sqlite", "t.db"):
        (root / name).touch()
    (root / "edit.json").write_text('{"cents": 1}')
    (root / "replayproof.toml").write_text(
        'env = "latest"\nstores = ["sqlite", "app.py:make"]\ndb = "t.db"\nthreads = ["t.db"]\n'
        'with = ["six"]\nold-answer = ["@edit.json"]\n'
        '[paths.small]\nanswer = "edit:@edit.json"\nexpect = "app.py:check"\n'
    )
    options = load_settings(locate(f"{root}/app.py:graph"), path="small").options
    assert (options.envs, options.stores) == (["latest"], ["sqlite", f"{root}/app.py:make"])
    assert (options.db, options.threads, options.extras) == (f"{root}/t.db", ["t.db"], ["six"])
    assert (options.answers, options.old_answers) == (['edit:{"cents": 1}'], [["@edit.json"]])
    assert options.expect == [f"{root}/app.py:check"]


@pytest.mark.parametrize(
    ("command", "flags", "expected"),
    [
        ("check", "--input null --pauses 2 --skip kills", {"input": None, "pauses": 2, "skip": ["kills"]}),
        (
            "check",
            "--var A=1 --var B --with six",
            {"variables": {"A": "1"}, "pass_variables": ["B"], "extras": ["six"]},
        ),
        ("audit", "--accept 4be0c1d7 --finished", {"accept": {"4be0c1d7": ""}, "finished": True}),
        ("audit", "--old-reject false --then {}", {"old_rejections": [False], "then": [{}]}),
    ],
)
def test_flags_give_the_options_of_their_names_and_no_other(command, flags, expected):
    parsed = main.get_command(None, command).make_context(command, ["app.py:graph", *flags.split()]).params
    parsed.pop("paths", None)  # --path picks among them, and sets none.
    given = given_options(**{name: parsed[name] for name in parsed if name in OPTIONS})
    assert given == AppOptions(**expected)


def test_two_config_files_are_ambiguous(root):
    (root / "replayproof.toml").touch()
    (root / "pyproject.toml").write_text("[tool.replayproof]\n")
    with pytest.raises(InputError, match="Keep one"):
        settings(root)


def test_effects_and_addresses():
    assert parse_effect("call:a.b:key=headers.Key") == NamedEffect("call:a.b", "headers.Key")
    assert parse_address("[::1]:80") == ("::1", 80)
    assert parse_address("https://LOCALHOST/v1") == ("localhost", 443)
    for text in ("pay", "nod:pay", "call:pay", "tool:x:key="):
        with pytest.raises(InputError):
            parse_effect(text)
    for text in ("", "*", "localhost:http"):
        with pytest.raises(InputError):
            parse_address(text)
