"""Users' text inside GitHub-flavoured Markdown, safe in a table cell too."""

import re

from replayproof.report.drawing.names import printable

# Besides markup: what would become a link, a mention, an emoji or a list, and an underscore outside a word.
_MARKUP = re.compile(
    r"[\\`*\[\]<>&|~#$!@]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.|^[-+=]|\A\d+[.)](?= )", re.IGNORECASE
)
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;", "@": "@&#8203;"}


def markdown_text(text: str) -> str:
    return _MARKUP.sub(_escaped, _one_line(text).strip())


def markdown_prose(text: str) -> str:
    """A sentence whose `backticked` spans stay code."""
    pieces = re.split("`([^`]+)`(?!`)", text.strip())
    return "".join(
        markdown_code(piece) if place % 2 else _MARKUP.sub(_escaped, _one_line(piece))
        for place, piece in enumerate(pieces)
    )


def markdown_code(text: str) -> str:
    """An inline code span."""
    line = _one_line(text)
    if "|" in line or "<" in line or not line.strip():
        # Inside backticks, tables and plain text disagree on `\|`, and a lax renderer may pass a tag.
        return f"<code>{_MARKUP.sub(_escaped, line)}</code>"
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    padding = " " if line[0] in "` " or line[-1] in "` " else ""
    return f"{fence}{padding}{line}{padding}{fence}"


def _escaped(found: re.Match[str]) -> str:
    return _ENTITIES.get(found[0]) or f"{found[0][:-1]}\\{found[0][-1]}"


def _one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n").replace("\t", "\\t")
