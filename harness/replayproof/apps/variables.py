"""The environment variables that an app's process gets."""

import re
from collections.abc import Callable, Mapping

from replayproof.apps.masks import masked
from replayproof.apps.settings import AppSettings
from replayproof.confinement.project_copy import ProjectCopy
from replayproof.wire.models import DUMMY_KEY

REDIS = "{redis}"
_THROWAWAY = re.compile(r"\{postgres(\+\w+)?\}")


def wants_a_database(variables: Mapping[str, str]) -> bool:
    return any(_THROWAWAY.search(text) or REDIS in text for text in variables.values())


def is_placeholder(text: str) -> bool:
    return text.startswith(("{case}", REDIS)) or bool(_THROWAWAY.match(text))


def variables_for(
    settings: AppSettings,
    copy: ProjectCopy,
    database: Callable[[], str],
    redis: Callable[[], str],
    *,
    masks_secrets: bool,
) -> dict[str, str]:
    """`database` and `redis` give the addresses of the case's throwaway ones."""
    variables = {name: copy.inside(text) for name, text in settings.variables.items()}
    if masks_secrets:
        kept = {*settings.options.variables, *settings.options.pass_variables}
        kept |= {
            name for name, text in variables.items() if is_placeholder(text) or text.startswith(copy.root)
        }
        variables |= masked({name: variables[name] for name in variables.keys() - kept})

    def filled(text: str) -> str:
        text = _THROWAWAY.sub(lambda found: f"postgresql{found[1] or ''}://{database()}", text)
        text = text.replace(REDIS, redis()) if REDIS in text else text
        return text.replace("{case}", copy.case)

    # Clients refuse to be built without a key, and an app builds them as it is imported.
    return {"OPENAI_API_KEY": DUMMY_KEY, **{name: filled(text) for name, text in variables.items()}}
