import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest
from playwright.sync_api import expect

from receipts.made_up import edit_json, replayproof
from replayproof.apps.options import Skippable
from replayproof.model.digests import sha256
from support import ROOT
from support import replayproof as run

SAMPLE = ROOT / "tests/receipts/samples/check-2.zip"


def rendered(folder, edit=None):
    shutil.unpack_archive(SAMPLE, folder)
    if edit:
        edit_json(folder / "check.json", edit)
        listed = {"check.json": sha256((folder / "check.json").read_bytes())}
        edit_json(folder / "manifest.json", lambda manifest: manifest["files"].update(listed))
    assert replayproof("report", folder).exit_code == 0
    return folder / "report.html"


def test_the_fault_and_its_line_come_first_and_the_gates_follow(visit, tmp_path):
    page = visit(rendered(tmp_path))
    expect(page.locator("h1")).to_contain_text("app.py:graph: billing.refund is called twice")
    expect(page.locator(".lede")).to_contain_text("1 violation and 2 hazards")
    first = page.locator(".finding").first
    expect(first.locator(".at-fault").last).to_be_in_viewport(ratio=1)
    expect(first.locator("h3")).to_contain_text("app.py:15 billing.refund is called twice")
    expect(first.locator(".story .at-fault")).to_contain_text(["is called.", "is called again"])
    expect(first.locator("g:has(> rect.marked) title")).to_have_text("review")
    expect(page.locator(".source")).to_have_count(0)
    expect(page.locator(".gates td")).to_have_text(["✓ stopped", "not tried"])


def as_todays_release_saves(summary, **more):
    for finding in summary["findings"]:
        finding["scope"] = "app" if finding["verdict"] == "violated" else "caller"
    summary["tested"] = {"approved": 2, "rejected": 1, "unreached": ["audit (app.py:40)"], "effects": ["pay"]}
    summary["not_covered"].update(lines={"app.py": [7, 8, 9]}, limits=["Kills met 12 of 40 requests."])
    summary.update(more)


def test_the_page_says_what_was_tested_and_folds_the_callers_findings_at_its_end(visit, tmp_path):
    page = visit(rendered(tmp_path, as_todays_release_saves))
    expect(page.locator("#tested")).to_contain_text("2 questions approved and 1 rejected, 1 not reached")
    expect(page.locator(".finding:visible")).to_have_count(1)
    expect(page.locator("section").last.locator("summary")).to_have_count(2)
    page.locator("#caller summary").first.click()
    expect(page.locator("#caller").get_by_text("Remedy.").first).to_be_visible()
    expect(page.locator("#not-covered td")).to_contain_text(["audit (app.py:40)", "7-9"])
    expect(page.locator("#limits li")).to_contain_text(["12 of 40", "Any store but sqlite", "Power loss"])
    junit = (tmp_path / "junit.xml").read_text()
    assert (junit.count("Scope: caller"), junit.count("<failure"), junit.count("Tested: 2")) == (2, 1, 1)


def test_through_a_door_the_callers_findings_are_told_in_full(visit, tmp_path):
    page = visit(rendered(tmp_path, lambda summary: as_todays_release_saves(summary, has_door=True)))
    expect(page.locator("#findings .finding")).to_have_count(3)
    expect(page.locator("#caller")).to_have_count(0)


def test_a_finding_links_to_a_case_that_shows_it(visit, tmp_path):
    link = visit(rendered(tmp_path)).locator(".finding").first.locator("a[href^=cases]").first
    file, _, case = link.get_attribute("href").partition("#")
    opened = visit(tmp_path / file, f"#{case}").locator(".case[open]")
    expect(opened).to_contain_text("effect-repeated")
    expect(opened.locator(".story .question").first).to_contain_text("review asks")
    expect(opened).not_to_contain_text(re.compile("saver .[0-9]|refused"))
    opened.page.get_by_role("link", name="Back to the check").click()
    expect(opened.page.locator(".finding").first).to_be_visible()


@pytest.mark.slow
def test_source_is_shown_if_allowed_and_the_pages_command_plays_the_fault(visit, tmp_path):
    app = shutil.copytree(ROOT / "examples/refunds", tmp_path / "app")
    flags = ["--input", '{"order": 4711}', "--answer", "true", "--effect", "call:mail.send:ungated"]
    skips = [f"--skip={each}" for each in get_args(Skippable)]
    checked = run("check", "app.py:graph", *flags, *skips, "--show-source", "--out", "../run", cwd=app)
    assert checked.exit_code == 1
    finding = visit(tmp_path / "run/report.html").locator(".finding").first
    expect(finding.locator(".source mark")).to_contain_text("mail.send(")
    command = finding.locator(".command").inner_text()
    assert "4711" not in finding.page.content()
    given = {"APP_INPUT": flags[1], "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    again = subprocess.run(
        ["bash", "-c", command], cwd=app, env=os.environ | given, capture_output=True, text=True
    )
    assert (again.returncode, "mail.send is called twice" in again.stdout) == (1, True)


def test_markup_in_an_apps_names_stays_text_and_fits_a_phone(visit, tmp_path):
    text = "</title></code>\"'><img src=x onerror=alert(1)><!--" + "long" * 30

    def everywhere(summary):
        words = ("where", "node", "summary", "cause", "remedy", "path", "reason")
        summary["findings"][0].update(dict.fromkeys(words, text), details=[text], steps=[text], accepted=True)
        summary["findings"][1].update(dict.fromkeys(words, text), scope="caller")
        summary["tested"] = {"approved": 0, "rejected": 0, "unreached": [text], "effects": [text]}
        summary["gates"][0]["calls"][0].update(effect=text, where=text)
        summary["not_covered"].update(nodes=[text], lines={text: [1, 2, 5]}, limits=[text])
        summary.update(graph=text, guessed=[text], errors=[text])

    page = visit(rendered(tmp_path, everywhere), viewport={"width": 360, "height": 740})
    expect(page.locator("img")).to_have_count(0)
    expect(page.locator(".finding li").first).to_contain_text(text[:40])
    expect(page.locator("#not-covered td").last).to_have_text("1-2, 5")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_backticks_and_flags_become_code_and_nothing_else_becomes_markup(visit, tmp_path):
    remedy = "Use `a<b> & c` or --through, not x--y. `<img src=x>` <i>and</i> a lone ` stay."
    page = visit(rendered(tmp_path, lambda summary: summary["findings"][0].update(remedy=remedy)))
    assert page.locator(".finding p", has_text="Remedy.").first.inner_html() == (
        "<b>Remedy.</b> Use <code>a&lt;b&gt; &amp; c</code> or <code>--through</code>, not x--y. "
        "<code>&lt;img src=x&gt;</code> &lt;i&gt;and&lt;/i&gt; a lone ` stay."
    )


@pytest.mark.parametrize("has_clipboard", [True, False])
def test_a_command_in_a_remedy_a_pin_and_a_plan_are_copied_whole(visit, tmp_path, has_clipboard):
    door, pin = "replayproof init . --door sqlite", '[paths.vip]\ninput = { note = "<a>  `b`" }'
    remedy = f"`replayproof audit` tells, and `{door}` mends."
    report = rendered(tmp_path, lambda summary: summary["findings"][0].update(remedy=remedy, pin=pin))
    page = visit(report, permissions=["clipboard-read", "clipboard-write"])
    page.evaluate("window.board = navigator.clipboard")
    if not has_clipboard:
        page.evaluate("delete Navigator.prototype.clipboard")
    finding, copied = page.locator(".finding").first, []
    for button in finding.locator(".copy").all():
        button.click()
        expect(button).to_have_text("Copied")
        copied.append(page.evaluate("board.readText()"))
    assert copied == [door, pin, finding.locator("code.command").text_content()]
