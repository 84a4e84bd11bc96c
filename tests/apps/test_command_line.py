"""A saved run can repeat its command, and still holds none of the user's values."""

import shlex
from unittest import mock

import click
import pytest

from replayproof.apps.command_line import saved_command
from replayproof.cli import main
from replayproof.cli.app_options import typed_arguments
from replayproof.runner.scrubbing import Scrubber


def saved(line, *, show_values=False):
    words = shlex.split(line)
    with mock.patch("sys.argv", ["replayproof", *words]), click.Context(main.get_command(None, words[0])):
        return saved_command(typed_arguments(), Scrubber({}, ["s3cr3t-t0ken"]), show_values=show_values)


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("--answer true --out here --json", "--answer true"),
        (
            "--input=4711 --then 4711 --then 4712",
            '--input "${APP_INPUT:?}" --then "${APP_THEN:?}" --then "${APP_THEN_2:?}"',
        ),
        ("--input @order.json --effect call:a.b", "--input @order.json --effect call:a.b"),
        ("--var TOKEN=s3cr3t-t0ken --var REGION=eu", '--var TOKEN --var REGION="${APP_VAR:?}"'),
        ("--with 'a @ https://me:pw@example.com/a.whl'", '--with "${APP_WITH:?}"'),
        (
            "--rehearse --store-db postgresql://me:pw@db --shard 1/2",
            '--rehearse --store-db "${APP_STORE_DB:?}"',
        ),
        ("--old /home/me/live/app.py:graph", '--old "${APP_FOLDER:?}"/app.py:graph'),
    ],
)
def test_values_secrets_and_folders_become_variables(given, kept):
    command = "audit" if "--old" in given or "--store-db" in given else "check"
    assert saved(f"{command} app.py:graph {given}") == f"replayproof {command} app.py:graph {kept}"


def test_values_stay_if_the_user_allows_it_but_never_a_secret():
    line = saved("check app.py:graph --input 4711 --context s3cr3t-t0ken", show_values=True)
    assert line == 'replayproof check app.py:graph --input 4711 --context "${APP_CONTEXT:?}"'
