"""`explore` as a user runs it."""

import json
import shutil
import signal
import subprocess

import pytest

from replayproof.environments import choose_interpreter, fresh_environment, resolve_lock
from replayproof.explore.scripts import FAULT_MARK
from replayproof.explore.stories import SEARCHES
from support import COMMAND, ROOT, replayproof, write
from support.postgres import require_postgres
from support.schemas import validator

SAVERS = ROOT / "examples" / "savers"
DELETES_NOTHING = "d95dbb31"
"""The id of the finding about a saver whose delete_thread does nothing."""
FACTORY = """
    import contextlib
    import os
    import threading

    from langgraph.checkpoint.sqlite import SqliteSaver


    class Mine(SqliteSaver):
        def delete_thread(self, thread_id):
            if os.environ.get("MENDED"):
                super().delete_thread(thread_id)
            else:
                {fault}


    @contextlib.contextmanager
    def saver(folder):
        with Mine.from_conn_string(f"{{folder}}/mine.sqlite") as opened:
            yield opened
"""


def with_saver(folder, fault, *arguments):
    write(folder, {"mine.py": FACTORY.format(fault=fault)})
    return ["explore", "saver", "--store", folder / "mine.py:saver", "--out", folder / "run", *arguments]


@pytest.fixture(scope="module")
def plain_python(tmp_path_factory):
    """Of an environment that has LangGraph and nothing of ours."""
    lock = resolve_lock(None)
    with fresh_environment(lock, choose_interpreter(lock), tmp_path_factory.mktemp("plain")) as environment:
        yield environment.python


@pytest.mark.slow
def test_a_savers_fault_becomes_one_finding_whose_script_stands_alone(tmp_path, plain_python):
    result = replayproof(*with_saver(tmp_path, "pass", "--cases", 10, "--json"))
    assert result.exit_code == 1, result.output
    (finding,) = result.json["findings"]
    assert (finding["code"], finding["verdict"], finding["known"]) == (
        "checkpoint-unexpected",
        "violated",
        None,
    )
    assert finding["shrunk"][0]["takes"] == ["delete_thread"]
    assert (finding["id"], finding["shrunk"][0]["cases"] > 1) == (DELETES_NOTHING, True)
    validator("exploration").validate(json.loads((tmp_path / "run/explore.json").read_text()))
    assert finding["summary"].partition(":")[0] in (tmp_path / "run/report.html").read_text()
    assert replayproof("verify", tmp_path / "run").exit_code == 0

    (tmp_path / "elsewhere").mkdir()
    script = shutil.copy(tmp_path / "run" / finding["script"], tmp_path / "elsewhere")
    exits = [subprocess.run([plain_python, script], env=each).returncode for each in ({}, {"MENDED": "1"})]
    assert exits == [1, 0]


@pytest.mark.slow
def test_an_accepted_finding_is_listed_and_fails_nothing(tmp_path):
    accepted = replayproof(*with_saver(tmp_path, "pass", "--cases", 10, "--accept", DELETES_NOTHING))
    assert accepted.exit_code == 0, accepted.output
    assert "accepted: A checkpoint is returned that should not be" in accepted.stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--cases", "5", "--minutes", "1"], "not both"),
        (["--cases", "0"], "--cases must be from 1"),
        (["--minutes", "nan"], "--minutes must be a number above 0"),
        (["--env", "default"] * 3, "one --env, or two"),
    ],
)
def test_bad_arguments_are_refused_before_anything_is_written(tmp_path, arguments, words):
    result = replayproof("explore", "graphs", *arguments, cwd=tmp_path)
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert words in result.stderr


def test_a_factory_that_cannot_open_is_one_error(tmp_path):
    write(tmp_path, {"mine.py": "def saver(folder):\n    raise ConnectionError('no server')\n"})
    result = replayproof("explore", "saver", "--store", "mine.py:saver", "--json", cwd=tmp_path)
    assert (result.exit_code, result.stderr.count("no server")) == (2, 1)


@pytest.mark.slow
def test_a_call_that_hangs_is_a_finding_and_the_search_goes_on(tmp_path):
    result = replayproof(
        *with_saver(tmp_path, "threading.Event().wait()", "--cases", 4, "--timeout", 2, "--json")
    )
    assert result.exit_code == 1, result.output
    assert [each["code"] for each in result.json["findings"]] == ["run-hangs"]
    assert result.json["played"] == 4


@pytest.mark.slow
def test_a_process_that_dies_is_an_error_and_the_search_goes_on(tmp_path):
    result = replayproof(*with_saver(tmp_path, "os._exit(7)", "--cases", 10, "--json"))
    assert (result.exit_code, result.json["played"]) == (3, 10)
    assert "7" in result.json["errors"][0]


@pytest.mark.slow
def test_ctrl_c_keeps_what_was_found(tmp_path):
    arguments = map(str, with_saver(tmp_path, "pass", "--minutes", 30))
    with subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE, text=True) as command:
        assert command.stdout.readline().startswith("new: ")
        command.send_signal(signal.SIGINT)
        assert "1 new fault" in command.stdout.read()
    assert command.returncode == 3
    (finding,) = json.loads((tmp_path / "run/explore.json").read_text())["findings"]
    assert (tmp_path / "run" / finding["script"]).is_file()
    assert replayproof("verify", tmp_path / "run", "--json").json["problems"] == []


@pytest.mark.slow
def test_the_saver_on_postgresql_agrees_with_the_model(tmp_path):
    require_postgres()
    result = replayproof("explore", "saver", "--store", "postgres", "--cases", 120, cwd=tmp_path)
    assert result.exit_code == 0, result.output
    assert "No fault in 120 call sequences" in result.stdout


@pytest.mark.slow
def test_the_order_of_tasks_is_judged_on_a_release_that_promises_one(tmp_path):
    store, latest = f"{SAVERS}/subtle_faults.py:ListsASubgraphsTasksById", ROOT / "locks/latest.lock"
    result = replayproof(
        "explore", "saver", "--store", store, "--env", latest, "--cases", 110, "--json", cwd=tmp_path
    )
    (finding,) = result.json["findings"]
    assert (finding["code"], finding["shrunk"][0]["how"]) == ("writes-differ", "order")
    assert finding["shrunk"][0]["takes"] == ["a namespace", "list", "put_writes", "task paths"]


@pytest.mark.slow
def test_shards_find_what_the_whole_finds_with_one_digest(tmp_path):
    def search(name, *more):
        (tmp_path / name).mkdir()
        return replayproof(*with_saver(tmp_path / name, "pass", "--cases", 40, "--json", *more)).json

    whole = search("whole", "--jobs", 1)
    for each in (1, 2):
        search(f"shard{each}", "--shard", f"{each}/2")
    merged = replayproof("merge", *tmp_path.glob("shard*/run"), "--out", tmp_path / "merged", "--json")
    assert merged.exit_code == 1
    assert (merged.json["digest"], merged.json["played"]) == (whole["digest"], 40)
    assert [each["id"] for each in merged.json["findings"]] == [each["id"] for each in whole["findings"]]
    assert replayproof("verify", tmp_path / "merged").exit_code == 0


@pytest.mark.slow
def test_a_graph_search_knows_the_catalogues_hazards_reruns_and_hands_bisect_a_script(tmp_path):
    run = tmp_path / "run"
    result = replayproof("explore", "graphs", "--store", "sqlite", "--cases", 6, "--out", run, "--json")
    assert result.exit_code == 0, result.output
    assert {each["verdict"] for each in result.json["findings"]} == {"hazard"}
    assert replayproof("verify", run, "--rerun").exit_code == 0

    (script,) = (each["script"] for each in result.json["findings"] if "no next node" in each["summary"])
    found = replayproof(
        "bisect",
        "--script",
        run / script,
        "--from",
        "1.2.12",
        "--to",
        "1.2.13",
        "--fail-on",
        "change",
        cwd=tmp_path,
    )
    assert found.exit_code == 1, found.output
    assert "exit code" in found.stdout


@pytest.mark.slow
def test_a_search_that_an_earlier_release_saved_is_reproduced():
    result = replayproof("verify", ROOT / "tests/receipts/samples/exploration-1.zip", "--rerun")
    assert (result.exit_code, "reproduced here" in result.stdout) == (0, True), result.output


@pytest.mark.slow
def test_with_two_environments_graphs_switch_both_ways_on_postgresql(tmp_path):
    require_postgres()
    both = ["--env", "default", "--env", ROOT / "locks/latest.lock"]
    result = replayproof(
        "explore", "graphs", *both, "--store", "postgres", "--cases", 4, "--json", cwd=tmp_path
    )
    assert (result.exit_code, result.json["played"], result.json["errors"]) == (0, 16, []), result.output
    assert ["latest.lock", "default"] in [each["environments"] for each in result.json["receipts"]]


@pytest.mark.slow
def test_sarif_puts_a_finding_on_the_line_where_its_script_decides(tmp_path):
    result = replayproof(*with_saver(tmp_path, "pass", "--cases", 10, "--sarif", "found.sarif"), cwd=tmp_path)
    assert result.exit_code == 1, result.output
    ((found,),) = (run["results"] for run in json.loads((tmp_path / "found.sarif").read_text())["runs"])
    place = found["locations"][0]["physicalLocation"]
    lines = (tmp_path / place["artifactLocation"]["uri"]).read_text().splitlines()
    assert (found["level"], FAULT_MARK in lines[place["region"]["startLine"] - 1]) == ("error", True)


def test_the_help_tells_how_many_cases_each_search_plays():
    told = " ".join(subprocess.check_output([*COMMAND, "explore", "--help"], text=True).split())
    graphs, sequences = (SEARCHES[name].usual_cases for name in ("graphs", "saver"))
    assert f"Default: {graphs} graphs, or {sequences} call sequences." in told
