"""A finding's script: the graph, the requests that lead to the fault, and one condition."""

import re
from collections.abc import Iterator

from replayproof.explore.graphs.program import GraphCase
from replayproof.explore.graphs.source import source_of
from replayproof.explore.scripts import ScriptedSaver, assembled, hang_guard, indented, verdict
from replayproof.explore.search import PlayedCase
from replayproof.judging.checkers.runtime.generated_play import answer_to
from replayproof.judging.faults import Fault
from replayproof.plays.events import Invoked
from replayproof.plays.history import Moment

_WORK = "ran = []\n\n\ndef work(name):\n    ran.append(name)\n    return name"
_WORK_IN_A_FILE = '''\
def work(name):
    """Noted in a file, which outlives the process."""
    with open(f"{folder}/ran", "a") as file:
        file.write(f"{name}\\n")
    return name


def all_that_ran():
    return Path(folder, "ran").read_text().splitlines()'''
_ASK = """\
def ask(question):
    work(f"asks:{question}")
    answer = interrupt(question)
    if answer != f"yes to {question}":
        work(f"wrong:{question}")
    return answer"""
_MISHAP = """\
{define} {name}():
    if "mishap" not in {ran}:
        work("mishap")
        {sleep}(0.5)  # Until parallel work has finished and been saved.
        {strike}"""
_BY_ID = """\
def by_id(state, *questions):
    chosen = [each for each in state.interrupts if each.value in questions]
    return Command(resume={each.id: f"yes to {each.value}" for each in chosen})"""
_PROCESSES = """\
if len(sys.argv) == 3:
    folder = sys.argv[2]
    config = {{"configurable": {{"thread_id": Path(folder).name}}}}
    sys.exit({run})
with tempfile.TemporaryDirectory() as folder:
    Path(folder, "ran").touch()
    for python, process in {processes}:
        status = subprocess.run([python, __file__, process, folder]).returncode
    sys.exit(status)"""
_ENDED = 'not result.get("__interrupt__") and not state.next'
_RETURNED = 'result.get("__interrupt__", [])'


def script(case: GraphCase, played: PlayedCase, words: str, saver: ScriptedSaver) -> str:
    return _Script(case, played, words, saver).text()


def _condition(fault: Fault, *, sorts_logs: bool) -> str:
    """Python over `ran`, and the `result` and `state` of the last request. Empty if that raises or hangs."""
    name, facts = fault.subject, fault.facts
    match fault.code:
        case "answer-misrouted":
            return f'"wrong:{name}" in ran'
        case "question-repeated" | "answer-dropped":
            return f'"{name}" in [each.value for each in {_RETURNED}]'
        case "question-swallowed":
            return f'"asks:{name}" in ran and "{name}" not in [each.value for each in state.interrupts]'
        case "breakpoint-skipped":
            return f'"{name}" in ran'
        case "effect-repeated":
            return f'ran.count("{name}") >= {facts["times"]}'
        case "work-lost":
            ran = '[each.partition("@")[0] for each in ran]' if "is_whole_node" in facts else "ran"
            return f'{_ENDED} and "{name}" not in {ran}'
        case "edit-lost":
            return f'{_ENDED} and not state.values.get("notes")'
        case "pause-changes-result":
            log = 'result["log"]' if name == "returned" else 'state.values["log"]'
            return f"{_ENDED} and {f'sorted({log})' if sorts_logs else log} != {facts['want']}"
        case "state-misreports" if "truth" in facts:
            told = "state.interrupts" if name == "get_state" else _RETURNED
            return f"sorted({{each.value for each in {told}}}) != {list(facts['truth'])}"
        case "state-misreports":
            return 'result.get("__interrupt__") and not state.next'
    return {"fork-differs": _ENDED, "run-stalls": "state.next"}.get(fault.code, "")


class _Script:
    def __init__(self, case: GraphCase, played: PlayedCase, words: str, saver: ScriptedSaver) -> None:
        self._case, self._fault, self._words, self._saver = case, played.faults[0], words, saver
        self._history, self._condition = played.history, _condition(self._fault, sorts_logs=case.has_delta)
        self._def, self._await = ("async def", "await ") if case.is_async else ("def", "")
        processes: dict[int, list[Moment[Invoked]]] = {0: []}
        for moment in list(self._history.each(Invoked))[: self._fault.facts["request"] + 1]:
            requests = processes.setdefault(moment.exchange.process, [])
            if moment.exchange.kind != "look":
                requests.append(moment)
        self._processes, self._is_spread = list(processes.values()), len(processes) > 1
        self._opens_the_store = case.uses_store or self._is_spread

    def text(self) -> str:
        graph, count = source_of(self._case).text, len(self._processes)
        watches_answers = self._fault.code in ("answer-misrouted", "question-swallowed")
        names = [f"process_{index + 1}" for index in range(count)] if self._is_spread else ["main"]
        functions = list(map(self._function, names, self._processes))
        blocks = [
            _WORK_IN_A_FILE if self._is_spread else _WORK,
            _ASK if watches_answers else "",
            self._mishap() if "_once()" in graph else "",
            re.sub(r"\binterrupt\(", "ask(", graph) if watches_answers else graph,
            _BY_ID if any("by_id(" in function for function in functions) else "",
            *functions,
            self._start(names),
        ]
        return assembled(blocks, self._saver if self._opens_the_store else None)

    def _mishap(self) -> str:
        kills = self._case.kills
        return _MISHAP.format(
            define=self._def,
            name="die_once" if kills else "fail_once",
            ran="all_that_ran()" if self._is_spread else "ran",
            sleep="await asyncio.sleep" if self._case.is_async else "time.sleep",
            strike="os.kill(os.getpid(), signal.SIGKILL)" if kills else 'raise ConnectionError("once")',
        )

    def _function(self, name: str, requests: list[Moment[Invoked]]) -> str:
        is_last = requests is self._processes[-1]
        lines = [line for request in requests[: -1 if is_last else None] for line in self._request(request)]
        lines += self._judging(requests[-1:]) if is_last else []
        if self._opens_the_store:
            opening = self._saver.opening(is_async=self._case.is_async)
            lines = [*opening, *indented(["graph = compiled(saver)", *lines])]
        else:
            lines = ["graph = compiled(InMemorySaver())", *lines]
        lines += ['print("ok")'] if is_last else []
        return "\n".join([f"{self._def} {name}():", *indented(lines)])

    def _judging(self, last: list[Moment[Invoked]]) -> list[str]:
        lines = [line for request in last for line in self._request(request, "result = ")]
        state = f"state = {self._call('get_state', 'config')}"
        if self._fault.code == "run-hangs":
            return [hang_guard(self._saver), *(lines or [self._call("invoke", '{"log": ["start"]}, config')])]
        if not self._condition:
            told = verdict("True", "it raises {type(error).__name__}: {error}")[1:]
            return ["try:", *indented([*lines, state]), "except Exception as error:", *told]
        if re.search(r"\bstate\.", self._condition):
            lines.append(state)
        if self._is_spread and re.search(r"\bran\b", self._condition):
            lines.append("ran = all_that_ran()")
        return [*lines, *verdict(self._condition, self._words.replace("{", "{{").replace("}", "}}"))]

    def _request(self, request: Moment[Invoked], keep: str = "") -> Iterator[str]:
        invoked, exchange, config = request.event, request.exchange, "config"
        if invoked.edits:
            yield self._call("update_state", 'config, {"notes": ["edited"]}')
        if exchange.checkpoint:
            step = next(stop.step for stop in self._history.stops if stop.checkpoint == exchange.checkpoint)
            history = "async for each in graph.aget" if self._case.is_async else "for each in graph.get"
            yield f"history = [each {history}_state_history(config)]"
            yield f'(earlier,) = [each.config for each in history if each.metadata["step"] == {step}]'
            config = "earlier"
        answered = [given.question.value for given in exchange.deliveries if given.question.id]
        if not answered:
            value = '{"log": ["start"]}' if invoked.starts else "None"
        elif invoked.is_bare:
            value = f'Command(resume="{answer_to(answered[0])}")'
        else:
            questions = ", ".join(f'"{question}"' for question in answered)
            value = f"by_id({self._call('get_state', 'config')}, {questions})"
        mode = f', durability="{self._case.durability}"' if self._case.durability else ""
        invoke = keep + self._call("invoke", f"{value}, {config}{mode}")
        if exchange.mishap and exchange.stop and exchange.stop.raised and not keep:
            yield from ("with contextlib.suppress(ConnectionError):", f"    {invoke}")
        else:
            yield invoke

    def _call(self, method: str, arguments: str) -> str:
        return f"{self._await}graph.{'a' if self._case.is_async else ''}{method}({arguments})"

    def _start(self, names: list[str]) -> str:
        run = "asyncio.run({}())" if self._case.is_async else "{}()"
        if self._is_spread:
            first = 'os.environ["FIRST_PYTHON"]' if self._case.release == "both" else "sys.executable"
            pairs = (
                f'({"sys.executable" if index else first}, "{name}")' for index, name in enumerate(names)
            )
            return _PROCESSES.format(
                run=run.format("globals()[sys.argv[1]]"), processes=f"[{', '.join(pairs)}]"
            )
        if not self._opens_the_store:
            return f'config = {{"configurable": {{"thread_id": "1"}}}}\nsys.exit({run.format("main")})'
        config = 'config = {"configurable": {"thread_id": Path(folder).name}}'
        return (
            f"with tempfile.TemporaryDirectory() as folder:\n    {config}\n    sys.exit({run.format('main')})"
        )
