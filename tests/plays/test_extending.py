"""A new effect kind and a new checker are each one file and one registration, in a copy of the package."""

import shutil

import pytest

from support import ROOT, replayproof, write

NEW_FILES = {
    "worker/apps/effect_kinds/audit.py": """
        import sys
        from replayproof.plays.events import Call

        def install(effects):
            def heard(event, arguments):
                if event in effects.named("audit"):
                    effects.report(Call(effects.witness.current(), f"audit:{event}", list(arguments)))

            sys.addaudithook(heard)
    """,
    "plays/checkers/ceilings.py": """
        from replayproof.plays.faults import Fault

        def large_amounts(dossier):
            for deed in dossier.deeds:
                if deed.call.arguments[0] > 500:
                    yield Fault.of_call("amount-large", "hazard", deed.call)
    """,
}
REGISTRATIONS = {
    "wire/watching.py": 'EFFECT_KINDS["audit"] = EffectKind("audit:EVENT", ".+", wraps=False)',
    "plays/checkers/__init__.py": "from . import ceilings; CHECKERS += (ceilings.large_amounts,)",
    "commands/check/wording.py": 'CODES["amount-large"] = Code("{node} pays much", {"": Advice("?", "!")})',
}
APP = """
    import sys
    from langgraph.graph import START, StateGraph
    from langgraph.types import interrupt

    def pay(state):
        sys.audit("shop.pay", 900)
        interrupt("Pay?")

    graph = StateGraph(dict).add_node(pay).add_edge(START, "pay")
"""


@pytest.mark.slow
def test_a_new_kind_of_effect_is_judged_by_the_old_checkers_and_by_a_new_one(tmp_path):
    package = tmp_path / "harness/replayproof"
    shutil.copytree(ROOT / "harness/replayproof", package)
    (tmp_path / "requirements.lock").symlink_to(ROOT / "requirements.lock")
    write(package, NEW_FILES)
    for file, registration in REGISTRATIONS.items():
        (package / file).write_text(f"{(package / file).read_text()}\n{registration}\n")
    app = write(tmp_path / "shop", {"app.py": APP}) / "app.py"
    options = ["--input", '{"order": 7}', "--answer", "true", "--effect", "audit:shop.pay", "--skip", "kills"]
    result = replayproof("check", f"{app}:graph", *options, "--out", "out", "--json", cwd=package.parent)
    summaries = {each["code"]: each["summary"] for each in result.json["findings"]}
    assert summaries["amount-large"] == "pay pays much"
    assert "audit:shop.pay" in summaries["effect-repeated"]
