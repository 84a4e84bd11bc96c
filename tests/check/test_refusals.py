"""What confinement causes is an error that names it. What it did not cause is not laid at its door."""

import socket

import pytest
from msgspec import UNSET

from replayproof.errors import ReplayproofError

PAY = {"effects": ["call:bank.pay"], "rejections": [False]}
slow = pytest.mark.slow


@pytest.fixture
def bank():
    """Its address, and the options of an app that dials it as it is imported in that way."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        yield f"127.0.0.1:{port}", lambda how="": {"variables": {"BANK_PORT": port, "AT_IMPORT": how}}
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@slow
@pytest.mark.parametrize(
    ("graph", "at_import"), [("fails_open", ""), ("dials_in_c", ""), ("times_out", "pooled")]
)
def test_what_a_refusal_caused_is_an_error_with_the_address_and_the_option(check, bank, graph, at_import):
    address, dialling = bank
    checked = check(f"reaching.py:{graph}", **dialling(at_import), **(PAY if graph == "fails_open" else {}))
    assert (checked.exit_code, list(checked.run.findings)) == (3, [])
    assert f"--allow {address}" in checked.errors


@slow
def test_an_import_that_needs_its_connection_cannot_be_judged(check, bank):
    address, dialling = bank
    with pytest.raises(ReplayproofError, match=f"--allow {address}.*{{postgres}}") as failure:
        check("reaching.py:plain", **dialling("needed"))
    assert failure.value.exit_code == 3


@slow
def test_a_refusal_that_was_caught_at_import_is_listed_and_not_blamed(check, bank):
    address, dialling = bank
    sound = check("reaching.py:plain", **dialling("caught"), **PAY)
    assert (sound.exit_code, address in sound.notes) == (0, True)
    broken = check("reaching.py:times_out", **dialling("caught"))
    assert "TimeoutError" in broken.errors and "refused" not in broken.errors


def test_a_program_that_may_not_write_is_no_fault_of_a_rejection(check, tmp_path, caplog):
    checked = check("reaching.py:archives", variables={"ARCHIVE": str(tmp_path)}, **PAY)
    assert (checked.exit_code, list(checked.run.findings)) == (3, [])
    assert "{case}" in checked.errors and not list(tmp_path.iterdir())
    assert "card-4111" in caplog.text and "card-4111" not in checked.saved_text()


@slow
def test_the_text_of_an_exception_is_saved_only_on_request_and_never_with_a_secret(check, caplog):
    given = {"variables": {"PIN": "q7z"}, "rejections": [False]}
    hidden = check("reaching.py:quotes", **given).saved_text()
    assert "ValueError" in hidden and "4111-2222" not in hidden and "q7z" not in hidden
    assert "4111-2222 <secret>" in caplog.text
    shown = check("reaching.py:quotes", show_values=True, **given).saved_text()
    assert "4111-2222" in shown and "q7z" not in shown


@slow
@pytest.mark.parametrize(("graph", "tool"), [("dials", "prices"), ("reads", "catalogue"), ("computes", None)])
def test_a_tool_that_a_node_invokes_is_stubbed_if_it_fails_on_a_guess(check, bank, graph, tool):
    checked = check(f"tooled.py:{graph}", **bank[1](), **PAY, input=UNSET)
    assert (checked.exit_code, checked.errors, checked.run.findings) == (0, "", [])
    stubs = [guess for guess in checked.run.summary.guessed if guess.startswith("stubs")]
    assert stubs == ([f'stubs for the tools that failed: {{"tool:{tool}": [1]}}'] if tool else [])


@slow
def test_no_tool_is_stubbed_in_a_run_that_the_user_declared(check, bank):
    address, dialling = bank
    checked = check("tooled.py:dials", **dialling(), **PAY)
    assert (checked.exit_code, f"--allow {address}" in checked.errors) == (3, True)
