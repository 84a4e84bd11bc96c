"""Writes the table of docs/choosing-a-server.md from the archived run. `make servers` calls it."""

from pathlib import Path

from replayproof import api
from replayproof.model.receipt import Receipt

ROOT = Path(__file__).resolve().parents[2]
PAGE, EVIDENCE = ROOT / "docs/choosing-a-server.md", ROOT / "reports/servers/evidence.zip"
START, END = "<!-- Written by `make servers`. -->\n", "<!-- End. -->"
COLUMNS = {
    "langgraph-dev": "`langgraph dev`",
    "aegra": "Aegra",
    "aegra-redis": "Aegra with Redis",
    "fastapi": "FastAPI, SQLite",
    "ag-ui": "AG-UI",
}
PACKAGES = ("langgraph", "langgraph-api", "aegra-api", "fastapi", "ag-ui-langgraph")
# Each row's scenario, and which of its checks the row shows, not counting remedies.
ROWS = {
    "SIGTERM while waiting": ("served_wait_survives_sigterm", 0),
    "SIGKILL while waiting": ("served_wait_survives_sigkill", 0),
    "SIGTERM during the payment": ("server_stopped_during_the_payment_pays_once", 0),
    "SIGKILL after the payment": ("server_killed_after_the_payment_pays_once", 0),
    "SIGKILL entering question 2": ("server_killed_before_the_next_question_asks_it", 0),
    "The client disconnects": ("run_goes_on_when_its_client_disconnects", 0),
    "Two replicas take an approval": ("two_replicas_pay_once", 0),
    "The approval again, without id": ("repeated_approval_leaves_the_next_question_open", 0),
    "The same, with `interruptId`": ("ag_ui_answer_reaches_only_its_interrupt_id", 0),
    "A new order, then the old approval": ("old_approval_does_not_pay_a_new_order", 0),
    "A deploy renames the node": ("served_wait_survives_a_renamed_node", 0),
    "The node is put back": ("served_wait_survives_a_renamed_node", 1),
}
WORDS = {
    ((), "gone"): "**lost**",
    ((100,), "gone"): "**lost**",
    ((100,), "stalled"): "stalls",
    ((100, 100), "waits"): "**pays twice**",
    ((100, 9000), "finished"): "**9000 unapproved**",
    ((5000,), "waits"): "**5000 unapproved**",
    ((), "finished"): "pays nothing",
    ((), "waits"): "unanswerable",
}
REMEDY = "remedy: "


def cell(receipt: Receipt | None, place: int, remedies: list[str]) -> str:
    """A remedy counts if its check follows the hazard's and holds. New ones are added to `remedies`."""
    if receipt is None or receipt.verdict == "not-applicable":
        return "not run"
    if receipt.verdict not in ("holds", "hazard"):
        raise SystemExit(f"{receipt.case} is {receipt.verdict}, so no table is written.")
    checks = receipt.findings
    at = [at for at, finding in enumerate(checks) if not finding.check.startswith(REMEDY)][place]
    if checks[at].verdict == "holds":
        return "ok"
    payments, status = checks[at].observed
    words, proofs = WORDS[tuple(payments), status], checks[at + 1 : at + 2]
    if not (proofs and proofs[0].check.startswith(REMEDY)):
        return f"{words} (none)"
    if (remedy := proofs[0].check.removeprefix(REMEDY)) not in remedies:
        remedies.append(remedy)
    return f"{words} ({remedies.index(remedy) + 1})"


def table(evidence: Path = EVIDENCE) -> str:
    run = api.open_run(evidence)
    receipts = {(receipt.inputs.scenario, receipt.inputs.store): receipt for receipt in run.receipts()}
    remedies: list[str] = []
    lines = [["", *COLUMNS.values()], ["---"] * (len(COLUMNS) + 1)]
    for title, (scenario, place) in ROWS.items():
        lines.append([title, *(cell(receipts.get((scenario, name)), place, remedies) for name in COLUMNS)])
    (environment,) = run.manifest.environments
    versions = [f"{name} {environment.pins[name]}" for name in PACKAGES]
    return "\n".join(
        [
            *(f"|{'|'.join(line)}|" for line in lines),
            "",
            *(f"{number}. {text[0].upper()}{text[1:]}." for number, text in enumerate(remedies, 1)),
            "",
            f"Versions: {', '.join(versions)}, Python {environment.python}.",
        ]
    )


def page() -> str:
    before, _, rest = PAGE.read_text(encoding="utf-8").partition(START)
    return f"{before}{START}\n{table()}\n\n{rest[rest.index(END) :]}"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
