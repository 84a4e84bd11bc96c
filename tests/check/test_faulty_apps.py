"""Faulty apps must not pass, and neither must a check that saw nothing."""

import socket

import pytest

from replayproof.errors import InputError

PAY = ["call:bank.pay"]
TOKEN = "s3cr3t-t0ken"
slow = pytest.mark.slow


def test_an_effect_before_the_question_repeats_however_it_is_reached(check):
    effects = ["call:bank.notify", "call:bank.Mailer.send", "call:faulty.audit_trail", "node:ask_late"]
    checked = check("faulty.py:effect_first", effects=effects)
    assert checked.exit_code == 1
    *violations, guessed_rejection = checked.run.findings
    assert [(each.code, each.node) for each in violations] == [("effect-repeated", "inner/ask_late")] * 4
    assert (guessed_rejection.code, guessed_rejection.verdict) == ("answer-ignored", "hazard")
    assert sorted(checked.source_at(each.where).partition("(")[0] for each in violations) == [
        'HANDLERS["notify"]',
        "MAILER.send",
        "def ask_late",
        "write",
    ]
    assert "uninterrupted_in_one_process" in checked.cases("violated")


@slow
def test_a_fault_of_the_control_is_not_put_down_to_kills(check):
    checked = check("faulty.py:new_key", effects=PAY, tries=["kills"])
    finding = checked.only("effect-repeated")
    assert "killed_at_every_point" not in finding.seen_in
    assert "a resume runs pay_with_a_new_key again" in finding.cause
    assert "killed_at_every_point" not in checked.cases("violated")


@slow
@pytest.mark.parametrize(
    ("graph", "given", "found"),
    [
        ("new_key", {"effects": ["call:bank.pay:key=key"]}, "key-unstable"),
        ("ignores_rejection", {"effects": PAY, "rejections": [False]}, "answer-ignored rejecting at review"),
        ("forgets_amount", {"effects": PAY}, "call:bank.pay gets other arguments.cents"),
        ("tells_a_tuple", {}, "type-changed state.extra comes back"),
        ("forgets_state", {}, "state.extra: another value, at the end"),
        ("raises_after_restart", {}, "it raised KeyError in node read"),
        ("raises_on_resume", {}, "pause-changes-result"),
        ("counts_attempts", {"effects": PAY}, "call:bank.pay is called once more"),
        *(
            (graph, {"effects": PAY, "rejections": [False]}, f"rejecting at {node} stops")
            for graph, node in (
                ("ignores_first_rejection", "manager"),
                ("ignores_second_rejection", "finance"),
            )
        ),
    ],
)
def test_a_fault_is_violated(check, graph, given, found):
    checked = check(f"faulty.py:{graph}", **given)
    assert checked.exit_code == 1
    violated = (each for each in checked.run.findings if each.verdict == "violated")
    assert found in "\n".join(f"{each.code} {each.summary} {each.details}" for each in violated)


@slow
@pytest.mark.parametrize(
    ("graph", "given", "code"),
    [
        ("keeps_a_tuple", {}, "type-changed"),
        ("retried", {"effects": PAY}, "retry-repeats"),
        ("two_in_one_node", {"answers": ["Ann", "Oslo"]}, "answer-misrouted"),
    ],
)
def test_what_takes_a_mishap_or_harms_nothing_yet_is_a_hazard(check, graph, given, code):
    checked = check(f"faulty.py:{graph}", **given)
    assert (checked.exit_code, code in checked.codes("hazard")) == (0, True)


@slow
@pytest.mark.parametrize(
    ("graph", "given", "found"),
    [
        ("sound.py:plain", {"effects": PAY, "answers": ["yes"]}, "call:bank.pay never fired"),
        ("sound.py:plain", {"effects": ["node:setle"]}, 'Did you mean "node:settle"'),
        ("sound.py:plain", {"effects": ["call:bank.pay:key=kye"]}, 'nothing in its idempotency key "kye"'),
        ("faulty.py:never_asks", {"effects": PAY}, "never asked a question"),
        (
            "faulty.py:varies",
            {},
            "Two control runs differ, so a difference would prove nothing: state.extra.dice",
        ),
        ("faulty.py:effect_first", {"effects": ["node:ask_late", *PAY]}, "call:bank.pay never fired"),
        ("sound.py:endless", {}, "--pauses"),
    ],
)
def test_a_control_that_shows_nothing_is_an_error(check, graph, given, found):
    checked = check(graph, **given)
    assert checked.exit_code == 3
    assert found in checked.errors


@slow
def test_what_varies_can_be_ignored_and_the_run_says_so(check):
    checked = check("faulty.py:varies", ignore=["state.extra.dice"])
    assert checked.exit_code == 0
    assert "Differences at state.extra.dice were ignored." in checked.run.manifest.not_tested


@slow
def test_values_are_shown_only_on_request(check):
    assert "4200 became 0" not in check("faulty.py:forgets_state").saved_text()
    assert "4200 became 0" in check("faulty.py:forgets_state", show_values=True).saved_text()


def test_a_variable_in_an_exception_reaches_no_file(check, caplog):
    saved = check("faulty.py:leaks", variables={"SHOP_TOKEN": TOKEN}).saved_text()
    assert "ValueError in node refuse (faulty.py:" in saved
    assert "bad token" not in saved
    assert "raised ValueError: bad token <secret>" in caplog.text
    assert TOKEN not in saved


@slow
@pytest.mark.parametrize(
    ("graph", "given", "message"),
    [
        ("sound.py:plane", {}, 'Did you mean "plain"'),
        ("sound.py:plain", {"effects": ["call:bank.pai"]}, 'Did you mean "pay"'),
        ("sound.py:plain", {"effects": ["call:bnak.pay"]}, "No module named 'bnak'"),
        ("sound.py:with_tools", {"stubs": {"tool:wrie": 1}}, 'Did you mean "wire"'),
        ("sound.py:seeded", {}, "Name a StateGraph"),
    ],
)
def test_what_cannot_be_loaded_is_bad_input(check, graph, given, message):
    with pytest.raises(InputError, match=message):
        check(graph, **given)


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0), backlog=128) as server:
        server.setblocking(False)
        yield server


def was_dialled(server):
    try:
        server.accept()[0].close()
    except BlockingIOError:
        return False
    return True


def test_a_connection_is_refused_unless_it_is_stubbed_or_allowed(check, listener):
    port = listener.getsockname()[1]
    given = {"variables": {"BANK_PORT": port}}
    assert f"was refused a connection to 127.0.0.1:{port}" in check("faulty.py:dials", **given).errors
    assert check("faulty.py:dials", stubs={"call:bank.dial": None}, **given).exit_code == 0
    assert not was_dialled(listener)
    assert check("faulty.py:dials", allow=[f"localhost:{port}"], **given).exit_code == 0
    assert was_dialled(listener)


@slow
def test_a_refusal_that_the_app_swallows_is_told(check, listener):
    checked = check("faulty.py:dials_quietly", variables={"BANK_PORT": listener.getsockname()[1]})
    assert any("refused" in line for line in checked.run.manifest.not_tested)
    assert not was_dialled(listener)
