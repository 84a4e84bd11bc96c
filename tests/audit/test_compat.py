"""Private names of LangGraph stand in worker/compat alone, and each is missed if a release renames it."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT, write

PACKAGE = ROOT / "harness" / "replayproof"
COMPAT = PACKAGE / "worker" / "compat"
NAMES = [
    *("_algo", "_checkpoint", "_constants", "prepare_next_tasks", "task_path_str", "_xxhash_str"),
    *("channels_from_checkpoint", "_migrate_checkpoint", "trigger_to_nodes", "for_execution", "mapper"),
    *("_unpack_ext_hook", "_allowed_msgpack_modules", "_serde_allowlist", "_apply_checkpointer_allowlist"),
    *("_DeltaSnapshot", "_TranscriptRef", "_has_task_path", "is_setup", "counters_since_delta_snapshot"),
    *("__start__", "__root__", "__pregel_tasks", "__pregel_push", "__interrupt__", "__resume__", "__error__"),
    *("__error_source_node__", "__return__", "__scheduled__", "__pregel_pull", "branch:to:", "join:"),
]
HIDE = """
import importlib, inspect

def hide():
    module = importlib.import_module({module!r})
    exec(inspect.getsource(module).replace({name!r}, {name!r} + "2"), vars(module))
    vars(module).pop({name!r}, None)
"""


@pytest.mark.slow
def test_a_release_that_renames_a_private_name_cannot_be_judged():
    command = [sys.executable, Path(__file__).with_name("renamed_release.py"), "_unused_name", *NAMES]
    lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    said = dict(line.split(" ", 1) for line in lines)
    assert said["_unused_name"] == "all there"
    assert [
        name for name in NAMES if not re.match(f'cannot judge: .* lacks "[^"]*{name}', said.get(name, ""))
    ] == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("module", "name"),
    [
        ("langgraph.pregel._algo", "_xxhash_str"),
        ("langgraph.checkpoint.serde.jsonplus", "_unpack_ext_hook"),
    ],
)
def test_an_audit_without_one_exits_3_and_names_it(shop, db, module, name):
    write(shop.old, {"hide.py": HIDE.format(module=module, name=name)})
    result = shop.scan(shop.old, db, "--setup", f"{shop.old}/hide.py:hide")
    assert (result.exit_code, result.stdout) == (3, "")
    assert re.search(f'cannot judge: .* lacks "{name}"', result.stderr)


def private_names(source):
    """Those of `NAMES` that look private, any other channel of LangGraph's, and imports of its insides."""
    known = {name for name in NAMES if name.startswith("_")}
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Attribute(ast.Name("self")):
                pass
            case ast.Attribute(_, name) | ast.Constant(str(name)) if name in known:
                yield name
            case ast.Constant(str(name)) if re.match(r"__pregel_|branch:|join:|langgraph[\w.]*\._", name):
                yield name
            case ast.Import(names) | ast.ImportFrom(_, names):
                paths = (f"{getattr(node, 'module', '')}.{each.name}".lstrip(".") for each in names)
                yield from (path for path in paths if re.match(r"langgraph[\w.]*\._", path))


def test_each_way_to_spell_a_private_name_is_noticed():
    source = 'import langgraph._a\nfrom langgraph.pregel import _b\ng._serde_allowlist\nx["__pregel_call"]'
    assert len(set(private_names(source))) == 4


def test_no_private_name_stands_outside_compat():
    files = (file for file in (PACKAGE / "worker").rglob("*.py") if COMPAT not in file.parents)
    found = {
        (str(file.relative_to(PACKAGE / "worker")), name)
        for file in files
        for name in private_names(file.read_text())
    }
    assert found == set()
