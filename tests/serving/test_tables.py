"""The `[server]` table: its draft, and what is said of a wrong one."""

import tomllib

import pytest

from replayproof.apps.options import AppOptions
from replayproof.apps.project import locate
from replayproof.apps.servers.draft import draft_of
from replayproof.apps.servers.table import server_of
from replayproof.errors import InputError
from support import write

START = {"post": "/a/{thread}", "json": "{input}"}


def posts(paths):
    def operation(fields):
        schema = {"properties": {name: {"type": "string"} for name in fields}, "required": fields}
        return {"post": {"requestBody": {"content": {"application/json": {"schema": schema}}}}}

    return {"paths": {path: operation(fields) for path, fields in paths.items()}}


@pytest.mark.parametrize(
    ("paths", "table"),
    [
        (
            {"/login": ["name"], "/jobs/start": ["text"], "/jobs/resume": ["thread_id", "action"]},
            {
                "start": {"post": "/jobs/start", "json": "{input}", "thread": "thread_id"},
                "answer": {"post": "/jobs/resume", "json": {"thread_id": "{thread}", "action": "{answer}"}},
            },
        ),
        ({"/agent": ["threadId", "runId"]}, {"kind": "ag-ui", "path": "/agent"}),
        ({"/login": ["name"], "/approve": ["yes"]}, None),
    ],
)
def test_the_draft_pairs_the_route_that_starts_with_the_one_that_answers(paths, table):
    assert tomllib.loads(draft_of(posts(paths))).get("server") == table


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ({"start": START}, 'has no "answer"'),
        ({"start": START, "answer": {"post": "/a/{thraed}"}}, "no placeholder {thraed}"),
        ({"start": START | {"json": "{answer}"}, "answer": START}, "no placeholder {answer}"),
        ({"start": START, "answer": {"post": "http://elsewhere/a"}}, "one method with its path"),
        ({"start": START, "answer": START, "command": "python serve.py"}, "needs {port}"),
        ({"kind": "ag-ui"}, "needs the endpoint's path"),
        ({"kind": "aegra"}, "langgraph.json#NAME"),
    ],
)
def test_a_wrong_table_is_refused_with_its_cause(tmp_path, table, said):
    project = locate(f"{write(tmp_path, {'service.py': 'app = None'})}/service.py:app")
    with pytest.raises(InputError) as refusal:
        server_of(project, AppOptions(server=table), None)
    assert said in str(refusal.value)
