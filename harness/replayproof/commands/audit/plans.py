"""The ways in which a rehearsal answers a thread: once with each answer, and once with each rejection."""

import dataclasses

from replayproof.apps.answer_search import PlainAnswers
from replayproof.apps.answers import as_answer
from replayproof.apps.options import AppOptions
from replayproof.errors import InputError
from replayproof.plays.conversation import Answer, Conversation
from replayproof.plays.plan import Look, Move, Plan, Respond, Send
from replayproof.wire.values import encode

_FURTHER_PAUSES = 5
_EVERY_QUESTION = list(range(1000))


@dataclasses.dataclass(frozen=True)
class AnsweringWay:
    rejects: bool
    number: int
    """Of its `--answer` or `--reject`, from 1. It is 0 if there are no others."""
    conversations: dict[str, Conversation]
    """For the `old` code and the `new`."""

    @property
    def is_guessed(self) -> bool:
        old = self.conversations["old"]
        return not (old.rejections if self.rejects else old.answers)

    def plan(self, side: str, *, is_finished: bool) -> Plan:
        """A finished thread that is given no next turn gets one all the same: its own last input."""
        conversation, reject = self.conversations[side], _EVERY_QUESTION if self.rejects else []
        moves: list[Move] = [Look()]
        if is_finished:
            for turn in range(len(conversation.inputs) or 1):
                moves += [Send(turn), Respond(reject=reject)]
        else:
            moves += [Respond(pauses=1, reject=reject, insists=True), Respond(reject=reject)]
        return Plan(moves, conversation, "free")

    def saying(self, old: PlainAnswers, new: PlainAnswers) -> "AnsweringWay":
        """With these answers to the questions that do not tell in which form they are answered."""
        given = self.conversations
        return dataclasses.replace(
            self, conversations={"old": old.given_in(given["old"]), "new": new.given_in(given["new"])}
        )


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
    if any(turn is None for turn in given.then):
        raise InputError("--then needs an input, and null only continues.")


def ways_of(given: AppOptions, *, guesses_approvals: bool) -> list[AnsweringWay]:
    """The first one approves."""
    said = {
        "new": (given.answers, given.rejections),
        # Where the answer's format has changed, the new rejection is no use to the old code.
        "old": (
            given.old_answers or given.answers,
            given.old_rejections or ([] if given.old_answers else given.rejections),
        ),
    }

    def way(rejects: bool, place: int, count: int) -> AnsweringWay:
        yes, no = (0, place) if rejects else (place, 0)
        conversations = {
            side: Conversation(
                list(map(encode, given.then)),
                list(map(as_answer, answers[yes : yes + 1])),
                list(map(as_answer, rejections[no : no + 1])),
                1 + (given.pauses or _FURTHER_PAUSES),
                Answer("value", True),
                guesses_approvals,
            )
            for side, (answers, rejections) in said.items()
        }
        return AnsweringWay(rejects, place + 1 if count > 1 else 0, conversations)

    counts = {False: len(given.answers), True: len(given.rejections)}
    return [way(rejects, place, count) for rejects, count in counts.items() for place in range(count or 1)]


def reworded_answers(ways: list[AnsweringWay]) -> list[list[Answer]]:
    """Each answer of the old code's callers, with what the new code's send in its place."""
    pairs: list[tuple[Answer | None, Answer | None]] = []
    for old, new in ((way.conversations["old"], way.conversations["new"]) for way in ways):
        pairs += zip(old.by_site.values(), new.by_site.values(), strict=False)
        pairs += [(next(iter(old.answers), old.plain_yes), next(iter(new.answers), new.plain_yes))]
        pairs += zip(old.rejections, new.rejections, strict=False)
    return [[before, now] for before, now in pairs if before and now]
