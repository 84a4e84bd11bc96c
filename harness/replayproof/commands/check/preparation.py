"""From the user's options to the trials of a check. What cannot work is refused here, before any case."""

from collections.abc import Sequence

import msgspec

from replayproof.apps import loading
from replayproof.apps.answers import as_answer
from replayproof.apps.lab_host import LabHost, Reach
from replayproof.apps.launch import App
from replayproof.apps.options import AppOptions
from replayproof.commands.check.trial import AppTrial
from replayproof.errors import InputError, suggestion
from replayproof.plays.conversation import Conversation
from replayproof.plays.differences import Generated
from replayproof.plays.faults import Rules
from replayproof.processes import OperationFailed
from replayproof.runner import Workbench
from replayproof.runner.scrubbing import Scrubber
from replayproof.stores import Store
from replayproof.wire.values import encode
from replayproof.wire.watching import Dissect, FindFunctions

_MOST_PAUSES = 50


def chosen_paths(options: AppOptions, given: AppOptions, names: Sequence[str]) -> list[str | None]:
    """All the named ones, unless `--path` picks some or `--input` gives another."""
    for name in names:
        if name not in options.paths:
            hint = suggestion(name, options.paths) or f" Its paths: {', '.join(options.paths) or 'none'}."
            raise InputError(f'--path: the options file has no path "{name}".{hint}')
    if names or (options.paths and given.input is msgspec.UNSET):
        return list(dict.fromkeys(names or options.paths))
    return [None]


def conversation_of(given: AppOptions, path: str | None) -> Conversation:
    where = f' on the path "{path}"' if path else ""
    if given.input is msgspec.UNSET or given.input is None:
        raise InputError(
            f"The graph needs an input{where}.\nGive --input JSON, or input = ... in replayproof.toml."
        )
    if any(each is None for each in given.then):
        raise InputError(f"--then{where}: a turn needs an input, and null only continues.")
    answers, rejections = (
        [as_answer(each) for each in written] for written in (given.answers, given.rejections)
    )
    if (
        rejections
        and len(answers) == len(rejections)
        and all(map(lambda a, b: a.is_like(b), answers, rejections))
    ):
        raise InputError(
            f"--reject is the same as --answer{where}.\nGive the answer with which a reviewer says no."
        )
    inputs = [encode(each) for each in (given.input, *given.then)]
    return Conversation(inputs, answers, rejections, given.pauses or _MOST_PAUSES)


def trial_of(app: App, path: str | None, bench: Workbench, environment: str, store: Store) -> AppTrial:
    given, reach = app.settings.options, Reach()
    conversation = conversation_of(given, path)
    with bench.lab(app.subject, environment, store) as lab:
        refuse_unless_durable(store.name, bench.stores[store.name].capabilities)
        if given.durability == "sync" and not lab.has("durability"):
            raise InputError(
                f'The LangGraph of {environment} has no durability="sync". Leave the option out.'
            )
        app, loaded = loading.load(app, lab)
        moves = (each for each in (*conversation.answers, *conversation.rejections) if each.kind == "call")
        functions = [":".join(each.value.rsplit(".", 1)) for each in moves]
        try:
            process = LabHost(lab, app, reach).process
            process.request(FindFunctions(functions + [app.inside(lab, each) for each in given.expect]))
        except OperationFailed as failure:
            raise InputError(Scrubber({}, app.secrets()).log(failure.cause)) from None
        files = [app.inside(lab, file) for file in loaded.files]
        anatomy = process.request(Dissect(files, app.project.target.rpartition(":")[2].partition(".")[0]))
    known = [given.input, given.then, given.answers, given.rejections, given.configurable, app.settings.stubs]
    known = msgspec.to_builtins([*known, given.context or None, app.settings.replies])
    rules = Rules(
        generated=Generated(ignore=tuple(given.ignore)).knowing(known),
        ungated=frozenset(each.name for each in app.settings.effects if each.ungated),
        show_values=given.show_values,
    )
    return AppTrial(
        app, path, environment, store, loaded, anatomy, loading.hashes(app, loaded), conversation, rules
    )


def refuse_unless_durable(name: str, capabilities: Sequence[str] | frozenset[str] | None) -> None:
    if capabilities is not None and "durable" not in capabilities:
        raise InputError(
            f'The store "{name}" is not durable, so no thread would outlive its process.\n'
            "Use sqlite, postgres, or the saver that you deploy."
        )
