from html import unescape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from replayproof.report import markdown_code, markdown_text
from replayproof.report.markdown import markdown_prose

PIECES = [
    *"\\`*_[]()<>&|~#$!@:-+=. a1\n",
    *("<img src=x>", "</code>", "[x](y)", "&amp;", "www.a.b", "https://a.b", "``", "1. ", "\\|"),
]
texts = st.lists(st.sampled_from(PIECES), max_size=8).map(lambda pieces: f"{''.join(pieces).strip()}x")
github = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def as_read(html):
    inner = html.removeprefix("<code>").removesuffix("</code>")
    assert "<" not in inner
    return unescape(inner).replace("\u200b", "")


@pytest.mark.parametrize("escape", [markdown_text, markdown_code])
@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(text=texts)
def test_text_reads_as_it_was_in_a_paragraph_and_in_a_table(escape, text):
    paragraph = github.render(escape(text)).removeprefix("<p>").removesuffix("</p>\n")
    table = github.render(f"| a | b |\n|---|---|\n| {escape(text)} | last |")
    cell = table.partition("<td>")[2].partition("</td>\n<td>last</td>")[0]
    assert as_read(paragraph) == as_read(cell) == text.replace("\n", "\\n")


def test_ordinary_names_stay_readable_and_nobody_is_mentioned():
    assert markdown_text("wrong_thread_finds_nothing on 1.2.12") == "wrong_thread_finds_nothing on 1.2.12"
    assert markdown_code("['review']") == "`['review']`"
    assert markdown_text("@team www.a.b") == "@&#8203;team www\\.a.b"


def test_a_sentence_keeps_its_code_and_no_other_markup():
    sentence = "Call `get_state` in *a* `<b>` or ` here."
    assert markdown_prose(sentence) == r"Call `get_state` in \*a\* <code>&lt;b&gt;</code> or \` here."
