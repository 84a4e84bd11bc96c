"""A variant of the user's conversation as a trial of its own."""

import dataclasses

from replayproof.apps.launch import App
from replayproof.apps.search.variants import Variant
from replayproof.apps.workarounds import with_options, with_settings, with_stubs
from replayproof.commands.check.reach import Reach
from replayproof.commands.check.trial import AppTrial, Baseline
from replayproof.plays.conversation import ModelScript
from replayproof.wire.values import encode

_FEWEST_PAUSES = 15


def for_the_search(trial: AppTrial) -> App:
    """A variant may come to a model that the user's run does not. One of the app's own is left alone."""
    stands_in = trial.app.script != ModelScript() or "input" in trial.guesses.options
    return dataclasses.replace(trial.app, strict=True, automatic_model=stands_in)


def generated_trial(origin: AppTrial, variant: Variant) -> AppTrial:
    """All that it shows needs what we generated, so none of it is more than a hazard."""
    first, *later = inputs = variant.inputs(origin.inputs)
    app = with_options(for_the_search(origin), input=first, then=later, expect=[])
    app = with_stubs(
        with_settings(app, replies=(*variant.replies, *app.settings.replies)), dict(variant.stubs)
    )
    usual, rules = origin.conversation, origin.baseline.rules
    usual = variant.answers.given_in(usual) if variant.answers else usual
    conversation = dataclasses.replace(
        usual,
        inputs=list(map(encode, inputs)),
        guesses_approvals=True,
        most_pauses=min(usual.most_pauses, max(_FEWEST_PAUSES, 2 * len(origin.control.deliveries))),
        by_site=usual.by_site | {site: yes for site, yes, _ in variant.decisions},
        rejections_by_site=usual.rejections_by_site | {site: no for site, _, no in variant.decisions if no},
    )
    rules = dataclasses.replace(
        rules,
        generated=rules.generated.knowing(inputs),
        guessed=rules.guessed | {"input"},
        changes=variant.changes,
    )
    return dataclasses.replace(
        origin,
        app=app,
        path="-".join(filter(None, [origin.path, variant.name])),
        conversation=conversation,
        baseline=Baseline(rules, own_faults=origin.baseline.own_faults),
        reach=Reach(),
        variant=variant,
    )
