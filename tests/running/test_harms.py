"""A story states what its hazard costs, and its receipt keeps that outside the digest."""

import pytest

from replayproof.story import Harm, Hazard


@pytest.mark.parametrize(
    ("declare", "said"),
    [
        (lambda: Harm("awful", "It hurts"), "'awful' is no kind of harm. Choose from: unapproved, repeated"),
        (lambda: Harm("lost", " "), "A harm needs a title"),
        (lambda: Hazard("Why.", "How.", harm="lost"), r"Write harm=Harm\(KIND, TITLE\)"),
    ],
)
def test_a_harm_that_is_declared_wrongly_is_refused(declare, said):
    with pytest.raises((TypeError, ValueError), match=said):
        declare()
