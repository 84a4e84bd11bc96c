"""Finds the approval of each question that does not say what it takes, by trying the usual ones."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from replayproof.judging.deeds import calls_of
from replayproof.judging.differences import Generated, differences
from replayproof.plays.conversation import Answer, Conversation
from replayproof.plays.events import Started
from replayproof.plays.guesses import PLAIN_PAIRS, is_known, opposite, says_no, says_yes
from replayproof.plays.history import Exchange, History
from replayproof.wire.uses import Use, answer_at, distinct
from replayproof.wire.values import encode

# The last is for questions that are no approvals, such as a number that is asked for until it is valid.
_PAIRS = [*PLAIN_PAIRS, (1, None)]
_MOST_SITES = 8


class PlainAnswers(NamedTuple):
    by_site: Mapping[str, Any]
    others: Any = True
    noes: Mapping[str, Any] = {}
    """By site, where the code has a word of its own for it."""

    def given_in(self, conversation: Conversation) -> Conversation:
        yeses, noes = (
            {site: Answer("value", encode(value)) for site, value in answers.items()}
            for answers in (self.by_site, {} if conversation.rejections else self.noes)
        )
        plain_yes = Answer("value", encode(self.others))
        return dataclasses.replace(conversation, plain_yes=plain_yes, by_site=yeses, rejections_by_site=noes)


class Attempt(NamedTuple):
    history: History
    lines: frozenset[tuple[str, int]] = frozenset()
    misses_an_effect: bool = False
    """A named effect or a tool has not fired."""
    is_doubtful: bool = False
    """A yes changed nothing, while another one raised. That one may be right, and the input wrong."""

    @property
    def merit(self) -> tuple[bool, bool, bool, bool, int]:
        end, asked = self.history.end, bool(self.history.deliveries)
        return not end.raised, asked, not end.waits, not self.is_doubtful, len(self._reached[2])

    @property
    def plain_sites(self) -> list[str]:
        """Where it answered a question of no known form with a guess."""
        guessed = (given.question for given in self.history.deliveries if given.is_guessed)
        return list(dict.fromkeys(question.site for question in guessed if not is_known(question)))

    def gain_over(self, other: "Attempt") -> tuple[int, ...]:
        """How many effects, questions, nodes and lines it reached that the other did not."""
        return tuple(len(ours - theirs) for ours, theirs in zip(self._reached, other._reached, strict=True))

    @property
    def _reached(self) -> tuple[frozenset[Any], ...]:
        return (
            frozenset((moment.event.effect, moment.event.line) for moment in calls_of(self.history)),
            frozenset(given.question.site for given in self.history.deliveries),
            frozenset(moment.event.by.node for moment in self.history.each(Started)),
            self.lines,
        )


class _Candidate(NamedTuple):
    answers: PlainAnswers
    attempt: Attempt
    gain: tuple[int, ...]
    """Over the run that gives its opposite."""
    is_understood: bool

    @property
    def rank(self) -> tuple[Any, ...]:
        end = self.attempt.history.end
        return not end.raised, not end.waits, self.gain[:2], any(self.gain)

    @property
    def is_decisive(self) -> bool:
        """A few more lines prove little while an effect is still out: they may only turn the answer down."""
        ends_well = all(self.rank[:2]) and not self.attempt.misses_an_effect
        return any(self.gain[:2]) or self.is_understood or (any(self.gain) and ends_well)


class AnswerSearch:
    """An approval is an answer that reaches more than its opposite does. If none does, it is `true`."""

    def __init__(
        self,
        play: Callable[[PlainAnswers], Attempt],
        tells_apart: Callable[[Any, Any], bool] | None = None,
        uses: Sequence[Use] = (),
    ) -> None:
        """`tells_apart` takes the histories of a yes and its no, for plays that do not tell their lines."""
        self.proven: set[str] = set()
        """The sites at which a yes was seen to decide something."""
        self._play, self._tells_apart, self._uses = play, tells_apart, uses
        self._played: dict[str, Attempt] = {}

    def best(self, settled: PlainAnswers | None = None) -> tuple[Attempt, PlainAnswers]:
        answers, unproven = settled or PlainAnswers({}), []
        attempt = self._attempt(answers)
        for _ in range(_MOST_SITES):
            site = next((site for site in attempt.plain_sites if site not in answers.by_site), None)
            if site is None:
                break
            answers, attempt, gain, is_understood = self._best_at(site, answers)
            unproven += [] if any(gain) or is_understood else [site]
        self.proven = answers.by_site.keys() - unproven
        # An answer that is read only after a later one shows its effect once that one is right.
        for site in list(answers.by_site)[:-1]:
            if (
                site in unproven
                and attempt.misses_an_effect
                and any((again := self._best_at(site, answers)).gain)
            ):
                answers, attempt = again.answers, again.attempt
        has_raised = any(tried.history.end.raised for tried in self._played.values())
        return attempt._replace(is_doubtful=bool(unproven) and has_raised), answers

    def _best_at(self, site: str, settled: PlainAnswers) -> _Candidate:
        """Questions that are not settled yet get the same yes, since an app tends to keep to one form."""
        candidates = []
        spelled = _spelled_pairs(site, self._uses)
        for yes, no in distinct([*spelled, *_PAIRS]):
            noes = {**settled.noes, site: no} if (yes, no) in spelled else settled.noes
            answers = PlainAnswers({**settled.by_site, site: yes}, yes, noes)
            attempt = denied = self._attempt(answers)
            if no is not None and not _raises_at(site, attempt.history):
                denied = self._attempt(PlainAnswers({**settled.by_site, site: no}, yes))
            is_understood = isinstance(yes, str) and _sets_a_flag(site, attempt.history, denied.history)
            is_understood |= bool(self._tells_apart and self._tells_apart(attempt.history, denied.history))
            candidates.append(_Candidate(answers, attempt, attempt.gain_over(denied), is_understood))
            if candidates[-1].is_decisive:
                return candidates[-1]
        return max(candidates, key=lambda candidate: candidate.rank)

    def _attempt(self, answers: PlainAnswers) -> Attempt:
        others = repr(answers.others)
        key = repr(
            [
                others,
                *sorted((site, repr(yes)) for site, yes in answers.by_site.items() if repr(yes) != others),
            ]
        )
        if key not in self._played:
            self._played[key] = self._play(answers)
        return self._played[key]


def _spelled_pairs(site: str, uses: Sequence[Use]) -> list[tuple[Any, Any]]:
    """A yes and its no for each part of the answer that the code tests."""
    pairs: list[tuple[Any, Any]] = []
    own = [
        use for use in uses if use.kind == "compared" and use.path[0] == answer_at(site.rpartition(" ")[2])
    ]
    for path in distinct(use.path for use in own if len(use.path) <= 2):
        words = [word for use in own if use.path == path for word in use.values]
        yes, no = (next(filter(says, words), None) for says in (says_yes, says_no))
        if yes is True and path[1:] and not says_no(path[1]):
            pairs.append(({path[1]: True}, {path[1]: False}))
        elif isinstance(yes, str) or isinstance(no, str):
            yes = yes if isinstance(yes, str) else "approve"
            pair = yes, no if isinstance(no, str) else opposite(yes)
            pairs.append(({path[1]: pair[0]}, {path[1]: pair[1]}) if path[1:] else pair)
    return pairs


def _raises_at(site: str, history: History) -> bool:
    """An error after a later question may be that question's."""
    return bool(history.end.raised) and _answers(site, history.exchanges[-1])


def _sets_a_flag(site: str, approved: History, rejected: History) -> bool:
    """True if the app stores true for one answer and false for the other, to act on that later."""
    states = [
        next(
            (exchange.stop.state for exchange in run.exchanges if exchange.stop and _answers(site, exchange)),
            None,
        )
        for run in (approved, rejected)
    ]
    return any(
        found.left is True and found.right is False
        for found in differences(states[0], states[1], Generated())
    )


def _answers(site: str, exchange: Exchange) -> bool:
    return any(given.question.site == site for given in exchange.deliveries)
