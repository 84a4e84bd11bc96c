"""An app that a kill harms on any saver."""

from bank import pay
from parts import chain, review

QUOTES = {}


def quote(state):
    QUOTES[state["order"]] = 500
    return {"log": ["quoted"]}


def settle(state):
    return {"log": [pay(QUOTES.get(state["order"], 0))]}


graph = chain(review, quote, settle)
