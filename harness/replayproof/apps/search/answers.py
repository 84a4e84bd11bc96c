"""Other answers: a no in other words, each decision that a question offers, and edits at a breakpoint."""

import json
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from replayproof.apps.search.values import Assignment, Slot, all_others, assigned, slots_of
from replayproof.apps.search.variants import Variation
from replayproof.judging.differences import holds, leaves
from replayproof.judging.offers import offered_beside
from replayproof.plays.conversation import Answer
from replayproof.plays.events import Call
from replayproof.plays.guesses import offered_by_its_form, says_edit, says_no, says_yes
from replayproof.plays.history import Delivery, History
from replayproof.wire.uses import Use, answer_at, constants_for, distinct, keys_below
from replayproof.wire.values import decode, encode
from replayproof.wire.watching import Anatomy, Proposals

_UNKNOWN_WORD, _EDITED_TEXT = "maybe", "An edited text"
_MOST_DECIDING, _MOST_OFFERED, _MOST_AT_A_BREAKPOINT = 2, 6, 8


def other_answers(
    given: Delivery,
    rejection: Answer | None,
    approved: History,
    uses: Sequence[Use],
    spelled: Collection[str] | None,
) -> list[Answer]:
    if given.answer.kind != "value":
        return []
    answers = list(_offered(given, uses, spelled))
    # A library lists the decisions that it takes, and how it reads another is not the app's doing.
    if rejection and rejection.kind == "value" and not given.question.by_library:
        arguments = [call.arguments for call in approved.events(Call)]
        answers += _noes(given.answer.value, rejection.value, arguments, spelled)
    usual = [given.answer, *filter(None, [rejection])]
    by_value = {
        repr(answer.value): answer for answer in reversed(answers) if not any(map(answer.is_like, usual))
    }
    return list(reversed(by_value.values()))


def _noes(yes: Any, no: Any, arguments: list[Any], spelled: Collection[str] | None) -> Iterator[Answer]:
    """The rejection, with one thing changed that tells it from the approval. So a comment changes nothing."""
    approving = dict(leaves(yes))
    differing = [
        (path, word) for path, word in leaves(no) if path not in approving or approving[path] != word
    ]
    for path, word in sorted(differing, key=lambda pair: not says_no(pair[1]))[:_MOST_DECIDING]:
        usual = approving.get(path)
        if not isinstance(word, str):
            words = [json.dumps(word), *(["no"] if word is False else [])]
        elif isinstance(usual, str) and not says_yes(usual) and holds(arguments, usual):
            words = [word.swapcase()]  # The answer is data, such as an address, and so is any other word.
        else:
            words = [word.capitalize() if word.islower() else word.lower(), "no", _UNKNOWN_WORD]
            words += [f"not {usual}"] if says_yes(usual) else []
        for other in words if word is not None else ():
            is_ours = other in ("no", _UNKNOWN_WORD) or says_no(word) or other.startswith("not ")
            change = _told(path, other if is_ours or spelled is None or word in spelled else "*", spelled)
            yield Answer("value", assigned(no, path, other), change, is_no_yes=True)


def _offered(given: Delivery, uses: Sequence[Use], spelled: Collection[str] | None) -> Iterator[Answer]:
    by_form = offered_by_its_form(given.question, lambda arguments: all_others(arguments, {}, is_lower=True))
    if by_form is not None:
        for kind, offer in by_form.items():
            yield Answer("value", encode(offer), f'type="{kind}"', is_no_yes=not says_edit(kind))
        return
    root, usual = answer_at(given.question.line), dict(leaves(given.answer.value))
    offers = [answer.value for answer in offered_beside(given)]
    for path, word in usual.items():
        # The words that the code knows count as offered too.
        names = [step for step in path if isinstance(step, str)]
        own = [use for use in uses if use.path == [root, *names]]
        known = [other for other in constants_for([root, *names][-1], own) if isinstance(other, str)]
        offers += [assigned(given.answer.value, path, other) for other in known if isinstance(word, str)]
    for offer in distinct(offers)[:_MOST_OFFERED]:
        for path, word in [leaf for leaf in leaves(offer) if usual.get(leaf[0]) != leaf[1]][:1]:
            is_spelled = spelled is None or not isinstance(word, str) or word in spelled
            change = _told(path, word if is_spelled else "*", spelled)
            if says_edit(word):
                offer = _with_edits(offer, word, given, uses)
            yield Answer("value", offer, change, is_no_yes=isinstance(word, str) and says_no(word))


def _with_edits(offer: Any, word: str, given: Delivery, uses: Sequence[Use]) -> Any:
    """With a new value under each other key that the code reads from the answer."""
    root = answer_at(given.question.line)
    keys = keys_below([root], uses)
    if not isinstance(offer, dict):
        deciding = [key for key in keys if word in constants_for(key, uses)]
        if not deciding:
            return offer
        offer = {deciding[0]: word}
    shown = {path[-1]: value for path, value in leaves(decode(given.question.value)) if path}
    edits = {}
    for key in (key for key in keys if offer.get(key) != word):
        # `edited_amount` stands for `amount`.
        old = next(
            (value for name, value in shown.items() if str(name) in key.split("_") or name == key), None
        )
        edits[key] = all_others(old, {}, is_lower=True) if type(old) in (str, int, float) else _EDITED_TEXT
    return offer | edits


def _told(path: tuple[Any, ...], value: Any, spelled: Collection[str] | None) -> str:
    return Assignment(path, value).told(spelled) if path else json.dumps(value, ensure_ascii=False)


def breakpoint_variations(
    given: Delivery, before: list[str], anatomy: Anatomy, proposals: Proposals
) -> Iterator[list[Variation]]:
    """Edits of the keys that the next router reads. `before` has the node that ran last, if any did."""
    nodes = given.question.node.split(", ")
    for node in nodes:
        if node not in anatomy.routers:
            nodes += [target for source, target in anatomy.edges if source == node and target not in nodes]
    lines = [line for node in (*before, *nodes) for line in anatomy.router_lines.get(node, [])]
    lines += filter(None, (anatomy.nodes.get(node) for node in nodes))
    own = [use for use in proposals.uses if use.function in lines and len(use.path) == 2]
    slots = {slot.name: slot for slot in slots_of({}, proposals.state_schema)}
    for key in dict.fromkeys(use.path[-1] for use in own if use.path[-1] in slots):
        values = _decisions(slots[key], constants_for(key, own))
        yeses = [value for value in values if _means(value, key, is_yes=True)]
        noes = [value for value in values if _means(value, key, is_yes=False)]
        pairs: list[tuple[Any, ...]] = [(yes, no) for yes in yeses[:1] for no in noes]
        pairs += [(value,) for value in values if value not in noes and (value not in yeses[:1] or not noes)]
        for pair in pairs[:_MOST_AT_A_BREAKPOINT]:
            yes, *no = (Answer("edit", encode({key: value})) for value in pair)
            told = f"{key}={'/'.join(map(json.dumps, pair))}"
            site = given.question.site
            yield [Variation(told, site, decision=(site, yes, no[0] if no else None))]


def _decisions(slot: Slot, constants: list[Any]) -> list[Any]:
    if "enum" in slot.schema:
        return list(slot.schema["enum"])
    if isinstance(slot.value, bool):
        return [True, False]
    words = [value for value in constants if isinstance(value, str)]
    # A router that knows only one of the two words takes any other for its opposite.
    lacking = [
        word for word, says in (("approved", says_yes), ("rejected", says_no)) if not any(map(says, words))
    ]
    return [*words, *(lacking if len(lacking) == 1 else [])]


def _means(value: Any, key: str, *, is_yes: bool) -> bool:
    if isinstance(value, bool):
        parts = key.split("_")
        return any(map(says_yes if value is is_yes else says_no, parts))
    return says_yes(value) if is_yes else says_no(value)
