import shutil

from playwright.sync_api import expect

from receipts.made_up import edit_json, replayproof
from replayproof.model.digests import sha256
from support import ROOT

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
    expect(page.locator("h1")).to_contain_text("app.py:graph: 1 violation and 2 hazards")
    first = page.locator(".finding").first
    expect(first).to_be_in_viewport(ratio=1)
    expect(first.locator("h3")).to_contain_text("app.py:15 billing.refund is called twice")
    expect(first.locator("ol li")).to_have_count(3)
    expect(page.locator(".gates td")).to_have_text(["✓ stopped", "not tried"])


def test_a_finding_links_to_a_case_that_shows_it(visit, tmp_path):
    link = visit(rendered(tmp_path)).locator(".finding").first.locator("a[href^=cases]").first
    file, _, case = link.get_attribute("href").partition("#")
    opened = visit(tmp_path / file, f"#{case}").locator(".case[open]")
    expect(opened).to_contain_text("effect-repeated")


def test_markup_in_an_apps_names_stays_text_and_fits_a_phone(visit, tmp_path):
    text = "</title></code>\"'><img src=x onerror=alert(1)><!--" + "long" * 30

    def everywhere(summary):
        words = ("where", "node", "summary", "cause", "remedy", "path", "reason")
        summary["findings"][0].update(dict.fromkeys(words, text), details=[text], steps=[text], accepted=True)
        summary["gates"][0]["calls"][0].update(effect=text, where=text)
        summary["not_covered"].update(nodes=[text], lines={text: [1, 2, 5]})
        summary.update(graph=text, guessed=[text], errors=[text])

    page = visit(rendered(tmp_path, everywhere), viewport={"width": 360, "height": 740})
    expect(page.locator("img")).to_have_count(0)
    expect(page.locator(".finding li").first).to_contain_text(text[:40])
    expect(page.locator("#not-covered td").last).to_have_text("1-2, 5")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
