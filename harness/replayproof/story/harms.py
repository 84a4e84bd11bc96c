"""Root causes that stories in several files meet. Users' hazards may name them too."""

from replayproof.model.harms import Harm

REPEATED_ON_RESUME = Harm(
    "repeated",
    "An effect before interrupt() fires twice",
    "Move the effect to a node or a @task of its own, or give it an idempotency key.",
)
REPEATED_UNRECORDED = Harm(
    "repeated",
    "A kill, a retry or a cancellation repeats an effect that had fired",
    "Give the effect an idempotency key made from the state, such as the order's number, and never "
    "one that the node makes up.",
)
SAVED_IN_THE_BACKGROUND = Harm(
    "repeated",
    "The run gets ahead of its saves, so a crash repeats finished steps, even a payment",
    'Invoke and resume with durability="sync".',
)
SUBGRAPH_REPEATS_WORK = Harm("repeated", "A resumed subgraph repeats work that it had finished")
INPUT_RUNS_AGAIN = Harm(
    "repeated",
    "Input sent to an existing thread runs the graph again, on top of its state",
    "Refuse to start a thread that exists. After a crash, continue it with invoke(None).",
)
ANSWER_GOES_ASTRAY = Harm(
    "unapproved",
    "An answer approves another question than the one it was given to",
    "Ask one question in each step, give each tool call a task of its own with Send, and answer by id: "
    "Command(resume={id: answer}).",
)
OLD_ANSWER_IS_USED_AGAIN = Harm(
    "unapproved",
    "A stored answer is used again, in place of the reviewer's next",
    "Ask one question in each step, answer by id with Command(resume={id: answer}), and refuse new input "
    "while a question is open. After a rollback, answer waiting questions bare.",
)
PAUSE_IS_CAUGHT = Harm("unapproved", "An error handler swallows the pause, and nobody is asked")
APPROVED_UNSEEN = Harm("unapproved", "What is done is not what the reviewer saw")
NOTHING_WAITS = Harm(
    "lost",
    "An answer that no open question takes is dropped without an error, or starts an empty run",
    "Before resuming, check that get_state lists the question and its id. Where reviewers can race, "
    "claim the thread first.",
)
RUN_IS_NEVER_SAVED = Harm("lost", "A kill before the first checkpoint loses the run")
ANSWER_IS_NEVER_SAVED = Harm(
    "lost",
    "A kill loses the answer, and the reviewer is asked again",
    "Record the answer before resuming, and send it again if the question comes back.",
)
DATABASE_FILE_IS_LOST = Harm(
    "lost",
    "Waiting runs vanish with their SQLite file, and an empty one silently takes its place",
    "Give every process one absolute path, on storage that no deploy or cleaner empties. Resume only if "
    "get_state shows the question.",
)
NODE_IS_RENAMED = Harm(
    "lost",
    "Renaming or removing a node strands the threads that wait there",
    "Keep a node under the old name until no thread waits there. `replayproof audit` finds those that do.",
)
FORK_TAKES_OTHER_WRITES = Harm("corrupted", "A fork takes in what the original run wrote next")
EXIT_DOUBLES_A_WRITE = Harm(
    "corrupted",
    'Under durability="exit", what a finished branch wrote is applied twice',
    'Use durability="sync" where a branch asks beside another.',
)
STORED_IN_THE_CLEAR = Harm("exposed", "Some values bypass encryption, and are readable in the database")
REFUSED_BY_JSONB = Harm(
    "stuck",
    "PostgreSQL refuses a NUL character or infinity in the state, and changes a huge float",
    "Keep such a value inside a list or a dict, which goes through the serializer.",
)
