"""The ways in which a rehearsal answers a thread: once with each answer, and once with each rejection."""

import dataclasses
from typing import Any

from replayproof.apps.answers import as_answer
from replayproof.apps.options import AppOptions
from replayproof.errors import InputError
from replayproof.plays.conversation import Answer, Conversation
from replayproof.wire.values import encode

_FURTHER_PAUSES = 5


@dataclasses.dataclass(frozen=True)
class Way:
    label: str
    rejects: bool
    conversations: dict[str, Conversation]
    """For the `old` code and the `new`."""

    @property
    def is_guessed(self) -> bool:
        old = self.conversations["old"]
        return not (old.rejections if self.rejects else old.answers)

    def saying(self, old_yes: Any, new_yes: Any) -> "Way":
        """To questions that do not tell in which form they are answered."""
        said = {"old": old_yes, "new": new_yes}
        conversations = {
            side: dataclasses.replace(each, plain_yes=Answer("value", encode(said[side])))
            for side, each in self.conversations.items()
        }
        return dataclasses.replace(self, conversations=conversations)


def refuse_contradictions(given: AppOptions) -> None:
    for flag, old, new in (
        ("answer", given.old_answers, given.answers),
        ("reject", given.old_rejections, given.rejections),
    ):
        if old and len(old) != len(new):
            raise InputError(
                f"Give one --old-{flag} for each --{flag}, in the same order: "
                "what the old code's callers send, and what the new code's will."
            )
    if any(each is None for each in given.then):
        raise InputError("--then needs an input, and null only continues.")


def ways_of(given: AppOptions, *, guesses_approvals: bool) -> list[Way]:
    """The first one approves."""
    said = {
        "new": (given.answers, given.rejections),
        # Where the answer's format has changed, the new rejection is no use to the old code.
        "old": (
            given.old_answers or given.answers,
            given.old_rejections or ([] if given.old_answers else given.rejections),
        ),
    }

    def way(flag: str, word: str, place: int, count: int) -> Way:
        yes, no = (0, place) if flag == "reject" else (place, 0)
        conversations = {
            side: Conversation(
                [encode(each) for each in given.then],
                [as_answer(each) for each in answers[yes : yes + 1]],
                [as_answer(each) for each in rejections[no : no + 1]],
                1 + (given.pauses or _FURTHER_PAUSES),
                Answer("value", True),
                guesses_approvals,
            )
            for side, (answers, rejections) in said.items()
        }
        return Way(
            f"with --{flag} {place + 1}" if count > 1 else f"on {word}", flag == "reject", conversations
        )

    counts = {("answer", "approval"): len(given.answers), ("reject", "rejection"): len(given.rejections)}
    return [way(*names, place, count) for names, count in counts.items() for place in range(count or 1)]


def reworded_answers(ways: list[Way]) -> list[list[Answer]]:
    """Each answer of the old code's callers, with what the new code's send in its place."""
    pairs: list[tuple[Answer | None, Answer | None]] = []
    for old, new in ((way.conversations["old"], way.conversations["new"]) for way in ways):
        pairs += [(next(iter(old.answers), old.plain_yes), next(iter(new.answers), new.plain_yes))]
        pairs += zip(old.rejections, new.rejections, strict=False)
    return [[before, now] for before, now in pairs if before and now]
