"""HTML and JUnit XML, rendered from saved JSON alone.

Markdown is written with `markdown_text` and `markdown_code`, so that users' text stays text everywhere.
"""

from replayproof.report.markdown import markdown_code, markdown_text
from replayproof.report.run.page import folder_for, write_reports
from replayproof.report.wording import shown, shown_pair

__all__ = ["folder_for", "markdown_code", "markdown_text", "shown", "shown_pair", "write_reports"]
