"""Encrypted checkpoints. The serializer is swapped on an open saver, which only the built-in ones promise."""

from replayproof.story import Hazard, Lab, Process, harms, scenario
from replayproof.story.hazards import CODE, METADATA_REPEATS_THE_WRITES

GRAPH = "secrets_graph.py:graph"
NEEDS = {"built-in", "durable", "interrupt", "encrypted-serializer"}
KEY, OTHER_KEY = b"0123456789abcdef", b"fedcba9876543210"
ORDER = {"card": "SECRET-card", "holder": {"name": "SECRET-name"}}

STRINGS_STAY_IN_THE_ROW = Hazard(
    harm=harms.STORED_IN_THE_CLEAR,
    cause="The PostgreSQL savers write a state key that is a string or a number straight into the "
    "checkpoint's JSON, past the serializer.",
    remedy="Keep a secret inside a dict or a list, never as a state key's own value.",
    source=f"{CODE}/checkpoint-postgres/langgraph/checkpoint/postgres/__init__.py",
    documented=False,
)
METADATA_IS_PLAIN = Hazard(
    harm=harms.STORED_IN_THE_CLEAR,
    cause="The config's strings and numbers are copied into each checkpoint's metadata, which is stored as "
    "plain JSON so that it can be filtered.",
    remedy="Keep secrets out of the config, or start their keys with two underscores.",
    source=f"{CODE}/checkpoint/langgraph/checkpoint/base/__init__.py",
    documented=False,
)


def holding(lab: Lab, name: str, cipher: str, key: bytes) -> Process:
    process = lab.process(name)
    process.call("use_key", cipher, key)
    return process


def stored_bytes(lab: Lab, app: Process) -> bytes:
    if lab.has("postgres"):
        return bytes(app.call("rows_in_postgres").value)
    return b"".join(file.read_bytes() for file in lab.dir.rglob("*") if file.is_file())


def check_the_right_key(lab: Lab, cipher: str) -> None:
    with holding(lab, "starter", cipher, KEY) as starter:
        starter.start(ORDER)
    with holding(lab, "approver", cipher, KEY) as approver:
        waiting = approver.state()
        lab.check("state and question", [waiting.values, waiting.questions], [ORDER, ["SECRET-question"]])
        approver.resume("yes")
    lab.check("charges", [each.details for each in lab.effect_log()], [{"card": "SECRET-card"}])


def check_the_wrong_key(lab: Lab, cipher: str) -> None:
    with holding(lab, "app", cipher, KEY) as app:
        app.start(ORDER)
        app.call("use_key", cipher, OTHER_KEY)
        error = app.state(may_raise=True).error
        lab.check("reading raises", error and error.type, "ValueError")
        lab.check("resuming raises", app.resume("yes", may_raise=True).raised, "ValueError")
        lab.check("nodes run with the wrong key", [lab.runs("review") - 1, lab.runs("charge")], [0, 0])
        app.call("use_key", cipher, KEY)
        lab.check("the right key finds it waiting", app.state().questions, ["SECRET-question"])


def check_for_plaintext(lab: Lab, cipher: str) -> None:
    with holding(lab, "app", cipher, KEY) as app:
        app.start(ORDER)
        app.resume("SECRET-answer")
        copies = app.call("copies_writes_into_metadata").value
        stored = stored_bytes(lab, app)
    lab.check("the search finds the thread's id", b"thread-1" in stored, True)
    readable = [
        each for each in ("card", "name", "question", "answer") if f"SECRET-{each}".encode() in stored
    ]
    known = [METADATA_REPEATS_THE_WRITES.when(["card", "name", "answer"])] if copies else []
    if lab.has("postgres"):
        known.append(STRINGS_STAY_IN_THE_ROW.when(["card", "answer"]))
    lab.check("readable", readable, [], hazards=known)
    known = [METADATA_REPEATS_THE_WRITES.when(True)] if copies else []
    lab.check("remedy: readable in a dict", "name" in readable, False, hazards=known)


@scenario(GRAPH, needs=NEEDS, tags={"upgrade"})
def encrypted_thread_resumes_with_the_right_key(lab: Lab) -> None:
    """A thread is saved through `EncryptedSerializer`. A new process with the same key resumes it."""
    check_the_right_key(lab, "test")


@scenario(GRAPH, needs=NEEDS - {"durable"})
def wrong_key_is_an_error_and_harms_nothing(lab: Lab) -> None:
    """With the wrong key, reading and resuming raise and nothing runs. The right key still finds the wait."""
    check_the_wrong_key(lab, "test")


@scenario(GRAPH, needs=NEEDS, headline="Encryption leaves nothing readable in the database")
def encrypted_state_is_not_readable_in_the_database(lab: Lab) -> None:
    """The state, the question and the answer should appear nowhere in SQLite's files or PostgreSQL's rows."""
    check_for_plaintext(lab, "test")


@scenario(GRAPH, needs=NEEDS, headline="Encryption leaves nothing readable in the database")
def encryption_covers_secrets_in_the_config(lab: Lab) -> None:
    """An encrypted run's config carries an access token. It should not be readable in the database."""
    with holding(lab, "app", "test", KEY) as app:
        app.start(ORDER, config={"configurable": {"access": "SECRET-plain", "__access": "SECRET-hidden"}})
        stored = stored_bytes(lab, app)
    lab.check("the search finds the thread's id", b"thread-1" in stored, True)
    lab.check("readable", b"SECRET-plain" in stored, False, hazards=[True], because=METADATA_IS_PLAIN)
    lab.check("remedy: readable under a key with two underscores", b"SECRET-hidden" in stored, False)


@scenario(GRAPH, needs=NEEDS, packages=["pycryptodome"], optional=True)
def aes_keeps_a_thread_secret_and_resumable(lab: Lab) -> None:
    """The right key, the wrong key and the search for plaintext, with LangGraph's own AES cipher."""
    for check in (check_the_right_key, check_the_wrong_key, check_for_plaintext):
        check(lab, "aes")
        lab.reset()
