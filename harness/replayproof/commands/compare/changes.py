"""What differs between receipts of one case. Pure: receipts in, changes out."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from replayproof.model.behaviour import alike
from replayproof.model.comparison import STORY_EDITED, CheckChange, Direction, Relation
from replayproof.model.receipt import Receipt
from replayproof.model.verdicts import Judgement, Verdict
from replayproof.runner.sources import STORE_PREFIX
from replayproof.wire.values import same_encoded, show

WHOLE_CASE = "the whole case"
_BADNESS: dict[Verdict, int] = {"holds": 0, "hazard": 1, "violated": 2}


def is_judged(receipt: Receipt) -> bool:
    return receipt.verdict in _BADNESS


def edited_files(old: Receipt, new: Receipt) -> set[str]:
    """Of the story, the app or the saver."""
    before, after = old.inputs.sources, new.inputs.sources
    # A story that stops early opens fewer files, so a name on one side only is no edit by itself.
    names = (
        before.keys() & after.keys() if old.about.story and new.about.story else before.keys() | after.keys()
    )
    edited = {name for name in names if before.get(name) != after.get(name)}
    if before.get(old.about.story or "") != after.get(new.about.story or ""):
        edited.add(new.about.story or "the story")
    return edited


def between_releases(old: Receipt | None, new: Receipt | None) -> list[CheckChange]:
    """`None` is a side that does not have the case."""
    pair = _Pair(old, new, "same-release")
    if old and new and _settings_differ(old, new):
        return [pair.incomparable("the settings differ")]
    failures = [f"{side}: {why}" for side, one in (("old", old), ("new", new)) if (why := _failure(one))]
    if any(one and one.verdict == "error" for one in (old, new)):
        return [pair.incomparable("; ".join(failures))]
    if old and new and is_judged(old) and is_judged(new) and _story_was_edited(old, new):
        if not _checks(old).keys() & _checks(new).keys():
            return [pair.incomparable(f"{STORY_EDITED}, and the two sides share no check")]
        changes = list(_differences_after_an_edit(pair))
        explains_failure = any(change.fails for change in changes)
    else:
        changes = list(_differences(pair))
        explains_failure = any(change.relation in ("worse", "better") for change in changes)
    # A story that fails after a violation never made its later checks. Only a change of rank explains that.
    if failures and not explains_failure:
        return [pair.incomparable("; ".join(failures))]
    return _none_better(changes) if old and new and _brings_a_harm(new, old) else changes


def across_releases(
    first: Receipt, second: Receipt, crossed: Receipt, direction: Direction
) -> list[CheckChange]:
    """What `crossed`, begun on the release of `first`, shows that neither release shows alone."""
    pair = _Pair(first, crossed, direction)
    failure = _failure(crossed)
    if not is_judged(crossed):
        return [pair.incomparable(failure or _lack(crossed, "one release") or "")]
    alone, across = (_checks(first), _checks(second)), _checks(crossed)
    changes = []
    for check, found in across.items():
        known = [side[check] for side in alone if check in side]
        if not any(alike(found, one) for one in known):
            relation = _by_rank(found, known) if known else _appeared(found, [first, second])
            changes.append(pair.change(check, relation, alone[0].get(check), found))
    for check, found in alone[0].items():
        if check in alone[1] and check not in across:
            changes.append(pair.change(check, "removed", found, None))
    if any(change.relation == "worse" for change in changes):
        # Once the switch has broken the thread, a check may hold only because nothing could be read.
        return _none_better(changes)
    if failure:
        # A violation that one release shows alone may end the story here as it does there.
        return [] if failure in (_failure(first), _failure(second)) else [pair.incomparable(failure)]
    return _none_better(changes) if _brings_a_harm(crossed, first, second) else changes


def missing_from_partial_run(old: Receipt | None, new: Receipt | None) -> CheckChange:
    side = "new" if old else "old"
    return _Pair(old, new, "same-release").incomparable(f"{side}: the run is partial, and lacks this case")


class _Pair(Struct, frozen=True):
    old: Receipt | None
    new: Receipt | None
    direction: Direction

    def change(
        self,
        check: str,
        relation: Relation,
        old: Judgement | None,
        new: Judgement | None,
        reason: str | None = None,
    ) -> CheckChange:
        case, finding = self.new or self.old, new or old
        assert case is not None and finding is not None
        if old and new and not reason and same_encoded(old.observed, new.observed):
            reason = None if same_encoded(old.want, new.want) else f"the old side wanted {show(old.want)}"
        return CheckChange(
            scenario=case.inputs.scenario,
            store=case.inputs.store,
            parameters=case.inputs.parameters,
            check=check,
            relation=relation,
            direction=self.direction,
            switch_at=case.inputs.schedule.switch_at,
            old=old.observed if old else None,
            new=new.observed if new else None,
            want=finding.want,
            old_verdict=old.verdict if old else None,
            new_verdict=new.verdict if new else None,
            old_case=self.old.case if self.old else None,
            new_case=self.new.case if self.new else None,
            hazard=(new.hazard if new else None) or (old.hazard if old else None),
            reason=reason,
        )

    def incomparable(self, reason: str) -> CheckChange:
        old, new = (
            Judgement(WHOLE_CASE, one.verdict, "holds", one.verdict) if one else None
            for one in (self.old, self.new)
        )
        return self.change(WHOLE_CASE, "incomparable", old, new, reason)


def _differences(pair: _Pair) -> Iterator[CheckChange]:
    old, new = pair.old, pair.new
    before, after = _checks(old), _checks(new)
    for check in {**before, **after}:
        was, now = before.get(check), after.get(check)
        if was and now:
            if not alike(was, now):
                yield pair.change(check, _by_rank(now, [was]), was, now)
        elif now:
            relation = _appeared(now, [old]) if old and is_judged(old) else "added"
            yield pair.change(check, relation, None, now, _lack(old, "the old side"))
        elif was:
            # A bad check may be gone only because the story now stops sooner, so the case must improve too.
            mended = new and is_judged(new) and _BADNESS[was.verdict] > _BADNESS[new.verdict]
            yield pair.change(check, "better" if mended else "removed", was, None, _lack(new, "the new side"))


def _differences_after_an_edit(pair: _Pair) -> Iterator[CheckChange]:
    """An edit may add, drop or loosen a check, so only what both sides looked at speaks of the release."""
    before, after = _checks(pair.old), _checks(pair.new)
    for check in {**before, **after}:
        was, now = before.get(check), after.get(check)
        if not (was and now):
            yield pair.change(check, "added" if now else "removed", was, now, STORY_EDITED)
        elif not same_encoded(was.want, now.want):
            # Wanting what used to be a fault mends nothing.
            relation: Relation = "worse" if _by_rank(now, [was]) == "worse" else "changed"
            yield pair.change(
                check, relation, was, now, f"{STORY_EDITED}; the old side wanted {show(was.want)}"
            )
        elif not same_encoded(was.observed, now.observed):
            yield pair.change(check, _by_rank(now, [was]), was, now, STORY_EDITED)


def _brings_a_harm(new: Receipt, *earlier: Receipt) -> bool:
    """A hazard ranks above a violation, yet paying unapproved is no improvement on raising an error."""
    harms = {harm for one in earlier for harm in one.about.harms.values()}
    # A receipt that was saved before its story stated the harm has only the cause.
    causes = {found.hazard.cause for one in earlier for found in one.findings if found.hazard}
    return any(
        harm.kind != "minor" and harm not in harms and cause not in causes
        for cause, harm in new.about.harms.items()
    )


def _none_better(changes: list[CheckChange]) -> list[CheckChange]:
    return [replace(one, relation="changed") if one.relation == "better" else one for one in changes]


def _appeared(found: Judgement, earlier: list[Receipt]) -> Relation:
    """A stray exception is a check that exists only when it is violated: that is worse, not new."""
    worst_before = max(_BADNESS[one.verdict] for one in earlier)
    return "worse" if found.verdict == "violated" or _BADNESS[found.verdict] > worst_before else "added"


def _by_rank(found: Judgement, known: list[Judgement]) -> Relation:
    badness, others = _BADNESS[found.verdict], [_BADNESS[one.verdict] for one in known]
    return "worse" if badness > max(others) else "better" if badness < min(others) else "changed"


def _checks(receipt: Receipt | None) -> dict[str, Judgement]:
    return {
        found.check: found for found in (receipt.findings if receipt else ()) if found.verdict in _BADNESS
    }


def _failure(receipt: Receipt | None) -> str | None:
    if receipt and not receipt.findings:
        return "nothing was checked"
    return next(
        (str(found.observed) for found in (receipt.findings if receipt else ()) if found.verdict == "error"),
        None,
    )


def _lack(receipt: Receipt | None, side: str) -> str | None:
    if receipt is None:
        return f"{side} did not run this case"
    for found in receipt.findings:
        if found.verdict == "not-applicable":
            lacking = found.observed if isinstance(found.observed, list) else [found.check]
            return f"{side} lacks {', '.join(map(str, lacking))}"
    return None


def _story_was_edited(old: Receipt, new: Receipt) -> bool:
    """An app or a saver is what is tested, so after an edit of those the checks still mean the same."""
    has_story = bool(old.about.story or new.about.story)
    return has_story and any(not name.startswith(STORE_PREFIX) for name in edited_files(old, new))


def _settings_differ(old: Receipt, new: Receipt) -> bool:
    """A story's settings are in its file. Those of an app come from outside."""
    both_judged = is_judged(old) and is_judged(new)
    return not old.about.story and both_judged and old.inputs.settings != new.inputs.settings
