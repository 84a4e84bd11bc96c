"""Saver calls as Python. The search evaluates these very lines, and a finding's script holds them."""

import ast
import pprint
from collections.abc import Iterator
from typing import NamedTuple

from replayproof.explore.savers.calls import (
    SPECIAL_CHANNELS,
    TASK_PATHS,
    VALUES,
    Call,
    Calls,
    Copy,
    Delete,
    DeleteRuns,
    Get,
    List,
    Pair,
    Prune,
    Put,
    PutAgain,
    PutBack,
    PutWrites,
    Reopen,
)
from replayproof.explore.scripts import ScriptedSaver, assembled, hang_guard, indented, verdict
from replayproof.explore.search import PlayedCase
from replayproof.judging.faults import Fault

_HELPERS = '''\
FIRST_ID, VERSIONS = 0x1F0A0000, ("channel_versions", "versions_seen")
saved = {}


def at(thread, ns=None, n=None):
    """The config of checkpoint n. Ids rise with n, as LangGraph's rise with time."""
    checkpoint_id = n and f"{FIRST_ID + n:08x}-0000-6000-8000-{RUN}"
    keys = {"thread_id": RUN + thread, "checkpoint_ns": ns, "checkpoint_id": checkpoint_id}
    return {"configurable": {key: value for key, value in keys.items() if value is not None}}


def number(config):
    return config and int(config["configurable"]["checkpoint_id"][:8], 16) - FIRST_ID


def run_id(n):
    return f"{n:08x}-0000-4000-8000-{RUN}"


def put_arguments(saver, n, thread, ns="", parent=None, changes=(), **metadata):
    """A change to `...` clears its channel."""
    before = saved[parent][1] if parent else empty_checkpoint()
    version = saver.get_next_version(max(before["channel_versions"].values(), default=None), None)
    new_versions = dict.fromkeys(changes, version)
    values = before["channel_values"] | dict(changes)
    checkpoint = empty_checkpoint() | {
        "id": at(thread, ns, n)["configurable"]["checkpoint_id"],
        "channel_values": {key: value for key, value in values.items() if value is not ...},
        "channel_versions": before["channel_versions"] | new_versions,
        "versions_seen": {"node": before["channel_versions"]},
    }
    metadata = {"source": "loop", "step": n, "parents": {}} | metadata
    saved[n] = at(thread, ns, parent), checkpoint, metadata, new_versions
    return copy.deepcopy(saved[n])


def seen(*tuples):
    """What came back. The order of writes is kept within a task."""
    return [
        {
            "checkpoint": (keys["thread_id"].removeprefix(RUN), keys["checkpoint_ns"], n),
            "parent": number(each.parent_config),
            "values": each.checkpoint["channel_values"],
            "versions": all(each.checkpoint[key] == saved[n][1][key] for key in VERSIONS),
            "metadata": {key: each.metadata.get(key) for key in saved[n][2] if key != "run_id"},
            "writes": sorted(
                ((int(task_id[-1]), channel, value) for task_id, channel, value in each.pending_writes or ()),
                key=lambda write: (write[0], write[1] * write[1].startswith("__")),
            ),
            "tasks": [int(write[0][-1]) for write in each.pending_writes or ()],
        }
        for each in tuples
        if each and (keys := each.config["configurable"])["thread_id"].startswith(RUN)
        for n in [number(each.config)]
    ]'''
_TASK = 'TASK = "00000000-0000-0000-0000-00000000000"'
HELPERS = f"import copy\nfrom langgraph.checkpoint.base import empty_checkpoint\n{_TASK}\n{_HELPERS}"


class Line(NamedTuple):
    call: Call
    expression: str | None


def lines(case: Calls) -> list[Line]:
    puts = {each.number: each for each in case.calls if isinstance(each, Put)}
    return [Line(call, each) for call in case.calls for each in _expressions(call, puts, case)]


def value_of(pair: Pair, mark: int) -> str:
    """A plain string or number may take another way into a database than a list, so some stay plain."""
    plain = {"text": repr(f"text {mark}"), "number": str(mark)}
    plain |= {name: VALUES[name] for name in ("false", "empty", "none", "cleared")}
    return plain.get(str(pair.value)) or f"[{mark}, {VALUES[str(pair.value)]}]"


def write_values(call: PutWrites) -> Iterator[tuple[str, str]]:
    for index, each in enumerate(call.writes):
        yield each.key, value_of(each, call.mark if each.key in SPECIAL_CHANNELS else 100 * call.task + index)


def _expressions(call: Call, puts: dict[int, Put], case: Calls) -> Iterator[str | None]:
    saver = "await saver.a" if case.is_async else "saver."
    match call:
        case Put():
            changes = ", ".join(f"{each.key!r}: {value_of(each, call.number)}" for each in call.changes)
            options = [f"ns={call.namespace!r}"] * bool(call.namespace)
            options += [f"run_id=run_id({call.run})"] if call.run else []
            given = [*options, *[f"parent={call.parent}"] * bool(call.parent)]
            given += [f"changes={{{changes}}}"] * bool(changes)
            given += [f"{each.key}={each.value!r}" for each in call.metadata]
            arguments = ", ".join(["saver", str(call.number), repr(call.thread), *given])
            yield f"number({saver}put(*put_arguments({arguments})))"
            if call.followers:
                arguments = ", ".join(
                    ["saver, n", repr(call.thread), *options, "parent=n - 1, changes={'x': n}"]
                )
                numbers = f"range({call.number + 1}, {call.number + call.followers + 1})"
                yield f"len([{saver}put(*put_arguments({arguments})) for n in {numbers}])"
        case PutAgain():
            yield f"number({saver}put(*copy.deepcopy(saved[{call.number}])))"
        case PutBack():
            versions = f"dict(saved[{call.number}][1]['channel_versions'])"
            yield f"number({saver}put(*copy.deepcopy(saved[{call.number}][:3]), {versions}))"
        case PutWrites():
            put = puts[call.number]
            writes = ", ".join(f"({key!r}, {value})" for key, value in write_values(call))
            config = f"at({put.thread!r}, {put.namespace!r}, {call.number})"
            path = f", {TASK_PATHS[call.task]!r}" if case.has_paths else ""
            yield from [f"{saver}put_writes({config}, [{writes}], TASK + '{call.task}'{path})"] * call.times
        case Get():
            number = f", {call.number}" * bool(call.number)
            yield f"seen({saver}get_tuple(at({call.thread!r}, {call.namespace!r}{number})))"
        case List():
            config = f"at({call.thread!r}{f', {call.namespace!r}' * (call.namespace is not None)})"
            given = ["None" if call.thread is None else config]
            given += [f"filter={ {each.key: each.value for each in call.filter} }"] * bool(call.filter)
            before = f"before=at({call.thread or 'a'!r}, {call.namespace or ''!r}, {call.before})"
            given += [before] * bool(call.before) + [f"limit={call.limit}"] * bool(call.limit)
            found = f"list({', '.join(given)})"
            yield (
                f"seen(*[each async for each in saver.a{found}])"
                if case.is_async
                else f"seen(*saver.{found})"
            )
        case Delete():
            yield f"{saver}delete_thread(RUN + {call.thread!r})"
        case Prune():
            threads = ", ".join(f"RUN + {thread!r}" for thread in call.threads)
            yield f"{saver}prune([{threads}], strategy={call.strategy!r})"
        case DeleteRuns():
            yield f"{saver}delete_for_runs([{', '.join(f'run_id({run})' for run in call.runs)}])"
        case Copy():
            yield f"{saver}copy_thread(RUN + {call.thread!r}, RUN + {call.target!r})"
        case Reopen():
            yield None


def script(case: Calls, played: PlayedCase, _words: str, saver: ScriptedSaver) -> str:
    fault, opening = played.faults[0], saver.opening(is_async=case.is_async)
    *earlier, last = lines(case)[: fault.facts["request"] + 1]
    blocks: list[list[str]] = [[]]
    for call, expression in earlier:
        if expression is None:
            blocks.append([])
        else:
            blocks[-1].append(_statement(call, expression))
    hangs = fault.code == "run-hangs"
    blocks[-1] += [last.expression or "pass"] if hangs else _judging(last, fault)
    body = [hang_guard(saver)] if hangs else []
    body += [line for block in blocks for line in (*opening, *indented(block or ["pass"]))]
    main = "asyncio.run(main(folder))" if case.is_async else "main(folder)"
    constants = ["RUN = uuid.uuid4().hex[:12]  # Starts every thread id, so that the script can run twice."]
    constants += [_TASK] * any(isinstance(each, PutWrites) for each in case.calls)
    return assembled(
        [
            "\n".join([*constants, _HELPERS]),
            "\n".join([f"{'async ' * case.is_async}def main(folder):", *indented([*body, 'print("ok")'])]),
            f"with tempfile.TemporaryDirectory() as folder:\n    sys.exit({main})",
        ],
        saver,
    )


def _statement(call: Call, expression: str) -> str:
    """Without what only makes its result comparable."""
    return expression.partition("(")[2][:-1] if isinstance(call, Put | PutAgain | PutBack) else expression


def _judging(line: Line, fault: Fault) -> list[str]:
    if fault.code == "saver-raises":
        told = verdict("True", "it raises {type(error).__name__}")[1:]
        return ["try:", f"    {line.expression}", "except Exception as error:", *told]
    part = fault.facts.get("part") or "checkpoint"
    got = f"[each[{part!r}] for each in found]" if isinstance(line.call, Get | List) else "found"
    if fault.facts.get("counts"):
        got = "len(found)"
    elif isinstance(line.call, List) and line.call.namespace is None:
        got = got.replace("in found", "in sorted(found, key=lambda each: each['checkpoint'])")
    expected = ast.literal_eval(fault.facts["expected"])
    want = pprint.pformat(expected, width=100, compact=True).replace("\n", "\n       ")
    return [
        f"found = {line.expression}",
        f"got = {got}",
        f"want = {want}",
        *verdict("got != want", "got {got!r:.200}, not {want!r:.200}"),
    ]
