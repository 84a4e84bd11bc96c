"""The baseline of `explore graphs`: the same graphs and requests in plain LangGraph, judged by nobody.

    python bare_search.py CASES.json FOLDER

Runs in the environment under test. A kill is played as a failure, since only a process can be killed.
"""

import json
import sqlite3
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command, interrupt


def executed(source: str, ask: Callable[[str], Any], mishaps: list[Exception]) -> dict[str, Any]:
    def mishap() -> None:
        if mishaps:
            raise mishaps.pop()

    names = {"__name__": "__main__", "work": str, "interrupt": ask, "fail_once": mishap, "die_once": mishap}
    exec(source, names)
    return names


def play(case: dict[str, Any], saver: SqliteSaver, config: dict[str, Any]) -> None:
    mishaps: list[Exception] = []
    names = executed(case["unpaused"], lambda question: f"yes to {question}", mishaps)
    names["compiled"](None).invoke({"log": ["start"]}, config)
    if case["source"] != case["unpaused"]:
        names = executed(case["source"], interrupt, mishaps)
    names["interrupt"] = interrupt
    mishaps.append(ConnectionError())
    graph, states = names["compiled"](saver), []
    for request in case["requests"]:
        value = request["input"]
        if answered := request["answered"]:
            by_id = {
                each.id: f"yes to {each.value}" for each in states[-1].interrupts if each.value in answered
            }
            value = Command(resume=request["bare"] or by_id)
        try:
            if request["edit"]:
                graph.update_state(config, request["edit"])
            where = config if request["fork"] is None else config | states[request["fork"]].config
            graph.invoke(value, where, durability=case["durability"])
        except Exception:
            pass
        states.append(graph.get_state(config))


connection = sqlite3.connect(Path(sys.argv[2], "bare.sqlite"), check_same_thread=False)
connection.execute("PRAGMA synchronous=OFF")
for number, each in enumerate(json.loads(Path(sys.argv[1]).read_text())):
    play(each, SqliteSaver(connection), {"configurable": {"thread_id": str(number)}, "recursion_limit": 100})
