"""The survey's tables, from its saved runs."""

import json
import re
from pathlib import Path

from parts import CONFIRMED, PARTS, SWEEPS, is_finished
from published import Saver

from replayproof import api
from replayproof.model.exploration import EXPLORATION_FILE, EXPLORATION_SCHEMA, Exploration
from replayproof.model.receipt import Receipt
from replayproof.report.wording import counted

NOT_RUN = "not run"
# By its name in confirm_faults.py, the gravest first: its words, and the part or scenario that must catch it.
FAULTS = {
    "half_a_save_ends_the_run": (
        "**after a kill inside `put_writes`, the run ends without paying**",
        "inside",
    ),
    "forks_share_values": ("forks overwrite each other's values", "two_forks_of_one_checkpoint_stay_apart"),
    "folds_thread_ids": (
        "ids that differ in case or accents share a thread",
        "look_alike_thread_ids_are_kept_apart",
    ),
    "deletes_by_pattern": ("deleting `a*c` deletes `abc`", "delete_thread_takes_its_id_literally"),
    "deletion_leaves_data": (
        "`user:7` stays readable after deletion",
        "delete_thread_takes_its_id_literally",
    ),
    "cannot_delete": ("no `delete_thread`", "delete_thread_removes_all_of_one_thread"),
    "late_put_becomes_the_latest": (
        "a late retry becomes the latest checkpoint",
        "checkpoint_that_is_put_again_keeps_its_place",
    ),
    "retried_put_is_listed_twice": (
        "a retried `put` is listed twice",
        "checkpoint_that_is_put_again_keeps_its_place",
    ),
    "shuffles_writes": (
        "more than ten writes come back reordered",
        "pending_writes_come_back_whole_and_in_order",
    ),
    "refuses_long_thread_ids": ("long thread ids raise", "long_thread_ids_are_not_cut_short"),
    "ignores_filters": ("filters are ignored", "history_can_be_filtered_by_metadata"),
    "cannot_list_all_threads": ("`list(None)` fails", "explore"),
    "mishandles_a_limit_of_zero": ("`limit=0` is mishandled", "limit_of_zero_lists_nothing"),
}


class Row:
    def __init__(self, saver: Saver, folder: Path) -> None:
        self.saver = saver
        self.missing = [part for part in PARTS if not is_finished(folder / part)]
        finished = [part for part in PARTS if part not in self.missing]
        self._runs = {part: api.open_run(folder / part) for part in finished if part != "confirm"}
        seen = json.loads((folder / "confirm" / CONFIRMED).read_text()) if "confirm" in finished else {}
        self._confirmed = sorted((name for name in seen if seen[name]), key=list(FAULTS).index)

    def doubts(self) -> list[str]:
        """A fault that only the plain script shows, or an accusation that it does not back."""
        if self.missing:
            return []
        caught = {
            name
            for part, run in self._runs.items()
            for entry in run.manifest.receipts
            if entry.verdict == "violated"
            for name in (part, entry.scenario)
        }
        missed = [
            f"{self.saver.name}: {each} was not caught."
            for each in self._confirmed
            if FAULTS[each][1] not in caught
        ]
        return missed + [f"{self.saver.name}: no fault was confirmed."] * bool(caught and not self._confirmed)

    def results(self) -> list[str]:
        package = re.sub(r"^langgraph-checkpoint-|\[.*\]", "", self.saver.requirements[0]).replace("==", " ")
        return [
            f"{self.saver.title}, {package}",
            self._server(),
            self._catalogue(),
            self._sweep(),
            self._explored(),
        ]

    def faults(self) -> list[str]:
        said = "; ".join(FAULTS[each][0] for each in self._confirmed) or "none"
        return [self.saver.title, NOT_RUN if "confirm" in self.missing else said]

    def _receipts(self, *parts: str) -> list[Receipt]:
        return [receipt for part in parts if part in self._runs for receipt in self._runs[part].receipts()]

    def _server(self) -> str:
        named = (server for receipt in self._receipts("explore") for server in receipt.run.servers)
        return next(named, self.saver.server.title if self.saver.server else "")

    def _catalogue(self) -> str:
        if "catalogue" in self.missing:
            return NOT_RUN
        counts = self._runs["catalogue"].manifest.counts
        return f"{counts['violated']} of {sum(counts.values()) - counts['not-applicable']} cases"

    def _sweep(self) -> str:
        if {*SWEEPS} & {*self.missing}:
            return NOT_RUN
        seen = [
            (each.case, one.point, one.verdict)
            for each in self._receipts(*SWEEPS)
            for one in each.findings
            if one.point
        ]
        violated = {(case, point) for case, point, verdict in seen if verdict == "violated"}
        return f"{len(violated)} of {len({(case, point) for case, point, _ in seen}):,} points"

    def _explored(self) -> str:
        if "explore" in self.missing:
            return NOT_RUN
        return counted(
            len(self._runs["explore"].conclusion(EXPLORATION_FILE, Exploration, EXPLORATION_SCHEMA).findings),
            "finding",
        )


def tables(rows: list[Row]) -> str:
    heads = [
        "Saver, and its `langgraph-checkpoint-` package",
        "Server",
        "Catalogue violated",
        "Sweep violated",
        "`explore saver`",
    ]
    both = (heads, map(Row.results, rows)), (["Saver", "Confirmed faults"], map(Row.faults, rows))
    return "\n".join(
        "".join(f"| {' | '.join(line)} |\n" for line in [top, ["---"] * len(top), *lines])
        for top, lines in both
    )


def replace_in(page: Path, text: str) -> None:
    start, end = "<!-- Written by `make savers`. -->\n", "<!-- End. -->"
    before, _, rest = page.read_text(encoding="utf-8").partition(start)
    page.write_text(f"{before}{start}{text}\n{rest[rest.index(end) :]}", encoding="utf-8")
