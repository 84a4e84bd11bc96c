"""From the user's options to the trials of a check. What cannot work is refused here, before any case."""

import dataclasses
from collections.abc import Sequence

import msgspec

from replayproof.apps import loading
from replayproof.apps.answers import as_answer
from replayproof.apps.guesser import Guesses, complete, conversation_of
from replayproof.apps.hosts.lab import LabHost
from replayproof.apps.launch import App
from replayproof.apps.models.threads import from_thread
from replayproof.apps.options import AppOptions
from replayproof.apps.servers.draft import NeedsServerTable
from replayproof.apps.spelling import words_of
from replayproof.commands.check.reach import Reach
from replayproof.commands.check.trial import AppTrial, Baseline
from replayproof.errors import HarnessError, InputError, suggestion
from replayproof.judging.differences import Generated, texts
from replayproof.judging.references import Guess, Rules
from replayproof.judging.wiring import Wiring
from replayproof.plays.conversation import Answer
from replayproof.plays.plan import Plan
from replayproof.processes import OperationFailed
from replayproof.processes.child import Unjudgeable
from replayproof.runner import Workbench
from replayproof.runner.scrubbing import Scrubber
from replayproof.stores import Store
from replayproof.story import Lab
from replayproof.wire.projects import Loaded
from replayproof.wire.servers import DescribeService, ServiceDescription
from replayproof.wire.watching import Anatomy, Dissect, FindFunctions, ProposeInputs


def chosen_paths(options: AppOptions, given: AppOptions, names: Sequence[str]) -> list[str | None]:
    """All the named ones, unless `--path` picks some or `--input` gives another."""
    for name in names:
        if name not in options.paths:
            hint = suggestion(name, options.paths) or f" Its paths: {', '.join(options.paths) or 'none'}."
            raise InputError(f'--path: the options file has no path "{name}".{hint}')
    if names or (options.paths and given.input is msgspec.UNSET):
        return list(dict.fromkeys(names or options.paths))
    return [None]


def refuse_contradictions(given: AppOptions, path: str | None) -> None:
    where = f' on the path "{path}"' if path else ""
    if given.input is None or any(turn is None for turn in given.then):
        raise InputError(
            f"A turn{where} needs an input, and null only continues.\nGive --input and --then other JSON."
        )
    answers, rejections = (
        [as_answer(answer) for answer in written] for written in (given.answers, given.rejections)
    )
    if rejections and len(answers) == len(rejections) and all(map(Answer.is_like, answers, rejections)):
        raise InputError(
            f"--reject is the same as --answer{where}.\nGive the answer with which a reviewer says no."
        )


def trial_of(app: App, path: str | None, bench: Workbench, environment: str, store: Store) -> AppTrial:
    with bench.lab(app.subject, environment, store) as lab:
        refuse_unless_durable(store.name, bench.stores[store.name].capabilities)
        try:
            app, loaded, guesses = _completed(app, lab)
            given, conversation = app.settings.options, conversation_of(app, guesses.answers)
            moves = (
                answer
                for answer in (*conversation.answers, *conversation.rejections)
                if answer.kind == "call"
            )
            functions = [":".join(answer.value.rsplit(".", 1)) for answer in moves]
            host = LabHost(lab, app, covers=True)
            host.begin(Plan([], conversation, is_direct=True))
            process = host.process
            process.request(
                FindFunctions(functions + [app.inside(lab, function) for function in given.expect])
            )
        except OperationFailed as failure:
            if failure.detail:
                raise
            kind = HarnessError if isinstance(failure, Unjudgeable) else InputError
            raise kind(Scrubber({}, app.secrets()).log(failure.cause)) from None
        files = [app.inside(lab, file) for file in loaded.files]
        anatomy = process.request(Dissect(files))
        proposals = process.request(ProposeInputs())
        host.take_stock()  # What runs as the app is loaded counts as reached.
    if not guesses.shape_the_run and not conversation.answers:
        # An approval is made up only in strict mode, should another run meet a question.
        conversation = dataclasses.replace(conversation, guesses_approvals=False)
    hashes, baseline = loading.hashes(app, loaded), Baseline(_rules(app, guesses, anatomy, loaded))
    reach = Reach(lines=host.lines)
    return AppTrial(
        app,
        path,
        environment,
        store,
        loaded,
        anatomy,
        proposals,
        hashes,
        conversation,
        guesses,
        baseline,
        reach,
    )


def _completed(app: App, lab: Lab) -> tuple[App, Loaded, Guesses]:
    if app.server and app.server.known:
        loading.load(app, lab, preloads=True, is_served=True)
        lab.reset()
    # A table of routes is for the project's ASGI app, and says nothing of a graph beside it.
    elif app.server and app.server.spec.protocol == "routes" and not app.server.spec.command:
        service = _service(app, lab)
        app = dataclasses.replace(app, server=None) if service and not service.is_asgi else app
    try:
        return complete(from_thread(app, lab), lab)
    except loading.UnloadableApp:
        if not (app.server or app.project.served) and (service := _service(app, lab)) and service.is_asgi:
            raise NeedsServerTable(app.project.name, service.openapi) from None
        raise


def _service(app: App, lab: Lab) -> ServiceDescription | None:
    """Nothing if it cannot be imported, which loading it will tell."""
    try:
        with dataclasses.replace(app, server=None).process(lab, "service", loads_it=False) as process:
            return process.request(DescribeService(app.inside(lab, app.project.target)))
    except OperationFailed:
        return None
    finally:
        lab.reset()


def _rules(app: App, guesses: Guesses, anatomy: Anatomy, loaded: Loaded) -> Rules:
    given = app.settings.options
    known = [given.input, given.then, given.answers, given.rejections, given.configurable, app.settings.stubs]
    known = msgspec.to_builtins([*known, given.context or None, app.settings.replies])
    left_out: dict[Guess, bool] = {"rejections": not given.rejections, "effects": not given.effects}
    spelled = None if given.show_values else words_of([loaded])
    turns = [turn for turn in msgspec.to_builtins([given.input, *given.then]) if isinstance(turn, dict)]
    told_once = [turn[key] for turn in turns for key in turn if not all(key in other for other in turns)]
    return Rules(
        generated=Generated(ignore=tuple(given.ignore), spelled=spelled).knowing(known),
        ungated=frozenset(effect.name for effect in app.settings.effects if effect.ungated),
        show_values=given.show_values,
        guessed=guesses.of_the_conversation | {name for name in left_out if left_out[name]},
        given=frozenset(texts(msgspec.to_builtins([given.configurable, given.context or None]))),
        remembered=frozenset(texts(told_once)),
        wiring=Wiring(frozenset((source, target) for source, target in anatomy.edges), anatomy.routers),
    )


def refuse_unless_durable(name: str, capabilities: Sequence[str] | frozenset[str] | None) -> None:
    if capabilities is not None and "durable" not in capabilities:
        raise InputError(
            f'The store "{name}" is not durable, so no thread would outlive its process.\n'
            "Use sqlite, postgres, or the saver that you deploy."
        )
