"""The manual's links lead somewhere, and its commands work."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from markdown_it import MarkdownIt

from replayproof.cli import COMMANDS, main
from support import ROOT
from support.checkout import copy_of_checkout

MANUAL = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
PAGES = [*MANUAL, ROOT / "CONTRIBUTING.md", ROOT / "reports/README.md"]
RUN_BY_CI = ("make reproduce", "make test")
EXITS_1 = ("violated", "blocked", "new:", "Worse", "> ")


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def examples(page):
    """Each command, with the lines of output that the page shows."""
    found = []
    for block in (token for token in tokens(page) if token.type == "fence"):
        if block.info == "console":
            parts = re.findall(
                r"^\$ (.*<<'EOF'\n(?:.*\n)*?EOF|.*)\n((?:(?!\$ ).*\n)*)", block.content, re.MULTILINE
            )
            found += [(command, shown.splitlines()) for command, shown in parts]
        elif block.info == "yaml":
            steps = (step for job in yaml.safe_load(block.content)["jobs"].values() for step in job["steps"])
            found += [(step["run"], []) for step in steps if "replayproof" in step.get("run", "")]
        elif block.info in ("sh", "python"):
            found.append(
                (block.content if block.info == "sh" else shlex.join(["python", "-c", block.content]), [])
            )
    return [each for each in found if each[0].partition("#")[0].strip() not in RUN_BY_CI]


def missing(shown, output):
    """The first piece that does not follow the one before it."""
    rest = " ".join(output.split())
    for piece in (" ".join(each.split()) for line in shown for each in line.split("...")):
        if piece not in rest:
            return piece
        rest = rest[rest.index(piece) + len(piece) :]
    return None


def anchors(page):
    found = tokens(page)
    headings = (found[at + 1].content for at, token in enumerate(found) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def for_each(pages):
    return pytest.mark.parametrize("page", sorted(pages), ids=lambda page: str(page.relative_to(ROOT)))


@for_each(PAGES)
def test_links_lead_somewhere(page):
    inline = [child for token in tokens(page) for child in token.children or ()]
    targets = [each.attrs.get("href") or each.attrs.get("src") for each in inline]
    for target in (each for each in targets if each and "://" not in each):
        name, _, anchor = target.partition("#")
        file = page.parent / name if name else page
        assert file.exists(), target
        assert not anchor or anchor in anchors(file), target


def test_the_manual_stays_within_20_000_words():
    assert sum(len(page.read_text(encoding="utf-8").split()) for page in MANUAL) <= 20_000


def test_the_readme_lists_every_page_and_one_page_every_command():
    readme, commands = ((ROOT / name).read_text() for name in ("README.md", "docs/command-line.md"))
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []
    assert [name for name in COMMANDS if f"`{name}" not in commands] == []


@for_each(PAGES)
def test_options_that_the_text_names_exist(page):
    known = {
        flag
        for name in COMMANDS
        for option in main.get_command(None, name).params
        for flag in (*option.opts, *option.secondary_opts)
    }
    named = set(re.findall(r"`(--[a-z][a-z-]*)", page.read_text()))
    assert {
        each for each in named - known if not each.startswith(("--replayproof", "--help", "--hash"))
    } == set()


def test_what_the_manual_leaves_to_ci_runs_there():
    assert set(RUN_BY_CI) <= set((ROOT / ".ci/run").read_text().splitlines())


def test_shown_output_must_appear_in_order():
    assert missing(["one ... three", "...", "four"], "one two\n  three\nfour") is None
    assert missing(["four", "one"], "one two\n  three\nfour") == "one"


@pytest.mark.slow
@for_each(page for page in PAGES if examples(page))
def test_the_commands_work_and_print_what_is_shown(page, tmp_path):
    checkout = copy_of_checkout(tmp_path / "checkout")
    variables = os.environ | {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "BASE": "HEAD",
        "CHECKPOINTS": "checkpoints.sqlite",
        **{f"GIT_{role}_{field}": "test" for role in ("AUTHOR", "COMMITTER") for field in ("NAME", "EMAIL")},
    }
    subprocess.run(
        "git init -q && git add . && git commit -qm start",
        shell=True,
        cwd=checkout,
        env=variables,
        check=True,
    )
    folder, note = checkout, tmp_path / "folder"
    for command, shown in examples(page):
        script = f"trap 'pwd > {shlex.quote(str(note))}' EXIT\n{command}"
        done = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", script],
            cwd=folder,
            env=variables,
            capture_output=True,
            text=True,
        )
        said = f"{command}\n{done.stdout}\n{done.stderr}"
        assert missing(shown, done.stdout) is None, said
        assert done.returncode == any(line.startswith(EXITS_1) for line in shown), said
        folder = note.read_text().strip()
