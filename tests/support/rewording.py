"""Rewords every sentence of the table of words, for tests that nothing else then changes."""

import re

from replayproof.findings import words
from replayproof.findings.words.entries import IfFact, parts_of

MARK = "Reworded"
_TEXTS = ("summary", "cause", "remedy", "seen")


def reword(monkeypatch):
    """Each text keeps its facts and loses all its words, so that nothing can find one of them any more."""
    for entry in words.CODES.values():
        for how, advice in entry.items():
            texts = {name: _reworded(getattr(advice, name)) for name in _TEXTS}
            monkeypatch.setitem(entry, how, advice._replace(**texts))
    for phrases in words.PHRASES.values():
        for kind, text in phrases.items():
            monkeypatch.setitem(phrases, kind, _reworded(text))
    for name, form in words.FORMS.items():
        monkeypatch.setitem(words.FORMS, name, lambda fact, form=form: form(fact)[::-1])


def _reworded(text):
    def turned(sentence):
        return " ".join([MARK, *reversed(re.findall(r"{[^{}]*}", sentence))])

    return tuple(
        part._replace(text=turned(part.text)) if isinstance(part, IfFact) else turned(part)
        for part in parts_of(text)
    )
