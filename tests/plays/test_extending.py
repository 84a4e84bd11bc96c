"""Each extension point takes one new file and one registration, tried on a copy of the package."""

import shutil

import pytest

from support import ROOT, receipts, replayproof, write

NEW_FILES = {
    "worker/stores/ledger.py": """
        from langgraph.checkpoint.sqlite import SqliteSaver

        def open_storage(session, spec):
            session.saver = session.enter(SqliteSaver.from_conn_string(spec["path"]))
    """,
    "worker/apps/models/acme.py": """
        import os

        def install(stand_in):
            os.environ["ACME_BASE_URL"] = stand_in.url
    """,
    "worker/apps/effect_kinds/audit.py": """
        import sys
        from replayproof.plays.events import Call

        def install(effects):
            def heard(event, arguments):
                if event in effects.named("audit"):
                    effects.report(Call(effects.witness.current(), f"audit:{event}", list(arguments)))

            sys.addaudithook(heard)
    """,
    "apps/hosts/resident.py": """
        from replayproof.apps.hosts.app_host import AppHost

        class ResidentHost(AppHost):
            abilities = frozenset({"edit", "fork", "order"})

            @classmethod
            def suits(cls, app):
                return "RESIDENT" in app.settings.variables

            def begin(self, plan):
                super().begin(plan)
                self.process = self.app.process(self.lab, "resident", script=plan.replies)

            def send(self, request, order):
                return self.process.connection.ask(request, order=order)["reply"]
    """,
    "judging/checkers/apps/ceilings.py": """
        from replayproof.judging.faults import Fault

        def large_amounts(play):
            for deed in play.deeds:
                if deed.call.arguments[0] > 500:
                    yield Fault.of_call("amount-large", "hazard", deed.call)
    """,
}
REGISTRATIONS = {
    "stores/built_in.py": 'BUILT_IN["ledger"] = _store("ledger", "ledger", "sync durable", "", file="l.db")',
    "worker/apps/models/__init__.py": "from . import acme; WAYS += (acme.install,)",
    "apps/hosts/__init__.py": "from .resident import ResidentHost; HOSTS += (ResidentHost,)",
    "wire/watching.py": 'EFFECT_KINDS["audit"] = EffectKind("audit:EVENT", ".+", wraps=False)',
    "judging/checkers/apps/__init__.py": "from . import ceilings; CHECKERS += (ceilings.large_amounts,)",
    "findings/words/apps.py": 'CODES["amount-large"] = entry("{node} pays much", {"": Advice("?", "!")})',
}
APP = """
    import json, os, sys, urllib.request
    from langgraph.graph import START, StateGraph
    from langgraph.types import interrupt

    def pay(state):
        asked = json.dumps({"model": "acme", "messages": [{"role": "user", "content": "How much?"}]})
        reply = urllib.request.urlopen(os.environ["ACME_BASE_URL"] + "/chat/completions", asked.encode())
        sys.audit("shop.pay", int(json.load(reply)["choices"][0]["message"]["content"]))
        interrupt("Pay?")

    graph = StateGraph(dict).add_node(pay).add_edge(START, "pay")
"""


@pytest.mark.slow
def test_a_check_uses_a_new_store_kind_of_effect_checker_stand_in_and_host(tmp_path):
    package = tmp_path / "harness/replayproof"
    shutil.copytree(ROOT / "harness/replayproof", package)
    (tmp_path / "requirements.lock").symlink_to(ROOT / "requirements.lock")
    write(package, NEW_FILES)
    for file, registration in REGISTRATIONS.items():
        (package / file).write_text(f"{(package / file).read_text()}\n{registration}\n")
    app = write(tmp_path / "shop", {"app.py": APP, "replies.json": '[{"content": "900"}]'}) / "app.py"
    options = [
        "--input",
        '{"order": 7}',
        "--answer",
        "true",
        "--effect",
        "audit:shop.pay",
        "--var",
        "RESIDENT=1",
    ]
    options += ["--store", "ledger", "--replies", app.with_name("replies.json")]
    result = replayproof("check", f"{app}:graph", *options, "--out", "out", "--json", cwd=package.parent)
    summaries = {each["code"]: each["summary"] for each in result.json["findings"]}
    assert summaries["amount-large"] == "pay pays much"
    assert "audit:shop.pay" in summaries["effect-repeated"]
    assert result.json["errors"] == []
    lacking = "cancel, cut, delay, drop, failure, kill, lasting failure, race, restart, second thread"
    assert (
        f"The host cannot make these moves, so they were not tried: {lacking}."
        in result.json["not_covered"]["limits"]
    )
    verdicts = {entry["scenario"]: entry["verdict"] for entry in result.json["receipts"]}
    assert verdicts["a_new_process_at_every_pause"] == "not-applicable"
    assert verdicts["the_thread_is_forked"] != "not-applicable"
    processes = (receipt["run"]["processes"] for receipt in receipts(package.parent / "out"))
    of_the_search = "app 1"
    assert {process["name"] for started in processes for process in started} == {"resident", of_the_search}
