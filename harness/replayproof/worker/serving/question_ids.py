"""The ids under which serving code shows its questions."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any

from replayproof.plays.history import Question


def with_listed_ids(questions: list[Question], listed: Sequence[Any]) -> list[Question]:
    """An id that holds LangGraph's own is that question's. The others go by their order."""
    own = [
        next((id_ for id_ in listed if question.id and question.id in str(id_)), None)
        for question in questions
    ]
    others = iter([id_ for id_ in listed if id_ not in own])
    ids = [id_ or next(others, None) or question.id for id_, question in zip(own, questions, strict=True)]
    return [dataclasses.replace(question, id=id_) for question, id_ in zip(questions, ids, strict=True)]
