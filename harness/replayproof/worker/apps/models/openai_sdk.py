"""OpenAI's own client, which takes its server from the environment."""

from __future__ import annotations

import os

from replayproof.wire.models import DUMMY_KEY


def install(url: str) -> None:
    os.environ.update(OPENAI_API_KEY=DUMMY_KEY, OPENAI_BASE_URL=url, OPENAI_API_BASE=url)
    os.environ["no_proxy"] = ",".join(filter(None, ["127.0.0.1", os.environ.get("NO_PROXY")]))
