"""The lines of source around a finding."""

import importlib.util
import textwrap

from replayproof.commands.check.trial import AppTrial
from replayproof.model.check import SourceExcerpt
from replayproof.model.digests import sha256
from replayproof.report.wording import clipped
from replayproof.runner.scrubbing import Scrubber

_AROUND, _LONGEST_LINE = 4, 200


def excerpt(where: str, trial: AppTrial, scrub: Scrubber) -> SourceExcerpt | None:
    """Only from a file of the project that is still what was checked."""
    file, _, number = where.rpartition(":")
    try:
        content = (trial.app.project.root / file).read_bytes() if file in trial.hashes else b""
        lines = importlib.util.decode_source(content).split("\n")
    except (OSError, SyntaxError, UnicodeDecodeError):
        return None
    if not number.isdecimal() or sha256(content) != trial.hashes.get(file):
        return None
    start, stop = max(int(number) - 1 - _AROUND, 0), int(number) + _AROUND
    shown = textwrap.dedent("\n".join(map(scrub.text, lines[start:stop]))).rstrip()
    blank = len(shown) - len(shown.lstrip("\n"))
    return SourceExcerpt(
        start + 1 + blank, [clipped(line, _LONGEST_LINE) for line in shown[blank:].split("\n")]
    )
