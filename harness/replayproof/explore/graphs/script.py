"""A finding's script: the graph, the requests that lead to the fault, and one condition."""

import re
from collections.abc import Iterator

from replayproof.explore.graphs.host import Sent
from replayproof.explore.graphs.oracle import Proof
from replayproof.explore.graphs.program import GraphCase
from replayproof.explore.graphs.source import source_of
from replayproof.explore.scripts import ScriptedSaver, assembled, hang_guard, indented, verdict
from replayproof.explore.search import HANGS, Sighting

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


def script(case: GraphCase, sighting: Sighting, saver: ScriptedSaver) -> str:
    return _Script(case, sighting, saver).text()


class _Script:
    def __init__(self, case: GraphCase, sighting: Sighting, saver: ScriptedSaver) -> None:
        self._case, self._sighting, self._saver = case, sighting, saver
        self._proof: Proof = sighting.evidence
        self._def, self._await = ("async def", "await ") if case.is_async else ("def", "")
        self._processes: list[list[Sent]] = [[]]
        for sent in self._proof.sent:
            self._processes += [[]] * sent.request.reopens
            self._processes[-1] += [sent] * (not sent.request.only_looks)
        self._is_spread = len(self._processes) > 1

    def text(self) -> str:
        graph = source_of(self._case).text
        watches_answers = any(mark in self._proof.condition for mark in ('"wrong:', '"asks:'))
        names = (
            [f"process_{each + 1}" for each in range(len(self._processes))] if self._is_spread else ["main"]
        )
        functions = [self._function(name, sent) for name, sent in zip(names, self._processes, strict=True)]
        blocks = [
            _WORK_IN_A_FILE if self._is_spread else _WORK,
            _ASK * watches_answers,
            self._mishap() * ("_once()" in graph),
            re.sub(r"\binterrupt\(", "ask(", graph) if watches_answers else graph,
            _BY_ID * any("by_id(" in each for each in functions),
            *functions,
            self._start(names),
        ]
        return assembled(blocks, self._saver if self._opens_the_store else None)

    @property
    def _opens_the_store(self) -> bool:
        return self._case.uses_store or self._is_spread

    def _mishap(self) -> str:
        kills = self._case.kills
        return _MISHAP.format(
            define=self._def,
            name="die_once" if kills else "fail_once",
            ran="all_that_ran()" if self._is_spread else "ran",
            sleep="await asyncio.sleep" if self._case.is_async else "time.sleep",
            strike="os.kill(os.getpid(), signal.SIGKILL)" if kills else 'raise ConnectionError("once")',
        )

    def _function(self, name: str, requests: list[Sent]) -> str:
        is_last = requests is self._processes[-1]
        lines = [line for sent in requests[: -1 if is_last else None] for line in self._request(sent)]
        lines += self._judging(requests[-1:]) if is_last else []
        if self._opens_the_store:
            opening = self._saver.opening(is_async=self._case.is_async)
            lines = [*opening, *indented(["graph = compiled(saver)", *lines])]
        else:
            lines = ["graph = compiled(InMemorySaver())", *lines]
        return "\n".join([f"{self._def} {name}():", *indented([*lines, *['print("ok")'] * is_last])])

    def _judging(self, last: list[Sent]) -> list[str]:
        request = [line for sent in last for line in self._request(sent, "result = ")]
        state = f"state = {self._call('get_state', 'config')}"
        if self._sighting.symptom == HANGS:
            return [
                hang_guard(self._saver),
                *(request or [self._call("invoke", '{"log": ["start"]}, config')]),
            ]
        if not (condition := self._proof.condition):
            told = verdict("True", "it raises {type(error).__name__}: {error}")[1:]
            return ["try:", *indented([*request, state]), "except Exception as error:", *told]
        reads = [state] * bool(re.search(r"\bstate\.", condition))
        reads += ["ran = all_that_ran()"] * (self._is_spread and bool(re.search(r"\bran\b", condition)))
        return [
            *request,
            *reads,
            *verdict(condition, self._sighting.detail.replace("{", "{{").replace("}", "}}")),
        ]

    def _request(self, sent: Sent, keep: str = "") -> Iterator[str]:
        request, config = sent.request, "config"
        if request.edit:
            yield self._call("update_state", 'config, {"notes": ["edited"]}')
        if request.checkpoint:
            step = next(
                each.seen.step for each in self._proof.sent if each.seen.checkpoint == request.checkpoint
            )
            history = "async for each in graph.aget" if self._case.is_async else "for each in graph.get"
            yield f"history = [each {history}_state_history(config)]"
            yield f'(earlier,) = [each.config for each in history if each.metadata["step"] == {step}]'
            config = "earlier"
        if isinstance(request.resume, dict):
            questions = ", ".join(f'"{each}"' for each in sent.answered)
            value = f"by_id({self._call('get_state', 'config')}, {questions})"
        else:
            value = f'Command(resume="{request.resume}")' if request.resume else "None"
        value = '{"log": ["start"]}' if request.input else value
        mode = f', durability="{self._case.durability}"' * bool(self._case.durability)
        invoke = keep + self._call("invoke", f"{value}, {config}{mode}")
        if sent.met_mishap and sent.seen.raised and not self._case.kills and not keep:
            yield from ("with contextlib.suppress(ConnectionError):", f"    {invoke}")
        else:
            yield invoke

    def _call(self, method: str, arguments: str) -> str:
        return f"{self._await}graph.{'a' * self._case.is_async}{method}({arguments})"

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
