import re
import shutil

import pytest
from playwright.sync_api import expect

from receipts.made_up import edit_json, replayproof
from replayproof.model.digests import sha256
from support import ROOT

CAUSES, LONGEST = 40, 45_000
ODD = "<img src=x onerror=alert(1)>" + "long" * 30


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """A real audit, whose causes are multiplied."""
    folder = tmp_path_factory.mktemp("audit")
    shutil.unpack_archive(ROOT / "tests/receipts/samples/audit-1-every-thread.zip", folder)
    lists = {
        f"lists/many-{n}.txt": [f"t{n}-{i}" for i in range(LONGEST if n == 0 else n)] for n in range(CAUSES)
    }
    lists["lists/many-1.txt"] = [ODD, '"two\\nlines"']
    for name, ids in lists.items():
        (folder / name).write_text("".join(f"{each}\n" for each in ids))

    def multiply(summary):
        summary["causes"] = [
            summary["causes"][0] | {"file": name, "count": len(ids), "detail": f"cause number {number}."}
            for number, (name, ids) in enumerate(lists.items())
        ]

    edit_json(folder / "audit.json", multiply)
    listed = {name: sha256((folder / name).read_bytes()) for name in ("audit.json", *lists)}
    edit_json(folder / "manifest.json", lambda manifest: manifest["files"].update(listed))
    assert replayproof("report", folder).exit_code == replayproof("verify", folder).exit_code == 0
    return folder / "report.html"


def exported(page, threads):
    with page.expect_download() as download:
        threads.get_by_role("button", name="Export").click()
    return download.value.path().read_text()


def test_all_threads_of_a_cause_are_listed_on_demand_and_exported(visit, report):
    page = visit(report)
    assert (page.locator("script[src]").count(), report.stat().st_size < 200_000) == (0, True)
    threads = page.locator("#threads-many-0")
    threads.get_by_text(f"List all {LONGEST:,} threads").click()
    threads.get_by_role("button", name="Show more").click()
    expect(threads.locator("li")).to_have_count(400)
    assert exported(page, threads) == (report.parent / "lists/many-0.txt").read_text()
    page.reload()
    expect(threads.locator("li")).to_have_count(200)


def test_search_finds_a_thread_or_a_cause_and_says_when_nothing_matches(visit, report):
    page = visit(report, f"?search=T0-{LONGEST - 1}")
    expect(page.locator(".group:visible li")).to_have_text([f"t0-{LONGEST - 1}"])
    assert exported(page, page.locator("#threads-many-0")) == f"t0-{LONGEST - 1}\n"
    page.fill("[name=search]", "cause number 17.")
    expect(page.locator(".group:visible h3")).to_contain_text(["17 threads"])
    page.fill("[name=search]", "zebra")
    expect(page.locator("#match-count")).to_contain_text("Nothing matches")
    assert page.url.endswith("?search=zebra")


def test_odd_ids_stay_text_and_fit_a_phone(visit, report):
    page = visit(report, "#threads-many-1", viewport={"width": 360, "height": 740})
    expect(page.locator("#threads-many-1 li")).to_have_text([ODD, '"two\\nlines"'])
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_and_more_opens_the_list_of_all_threads(visit, report):
    page = visit(report)
    page.locator(".group", has_text="cause number 9.").get_by_role("link", name=" more").click()
    expect(page.locator("#threads-many-9 li").last).to_be_in_viewport()


def test_a_search_scrolls_to_its_results(visit, report):
    page = visit(report, "?search=t7-6", viewport={"width": 360, "height": 400})
    expect(page.locator(".group:visible h3")).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize(
    ("undoes", "play", "line"),
    [(None, "The new code", "new"), ("a run", "The old code, after the undo", "old")],
)
def test_histories_lines_and_versions_say_whose_code_they_are(visit, tmp_path, undoes, play, line):
    shutil.unpack_archive(ROOT / "tests/receipts/samples/migration-1.zip", tmp_path)
    edit_json(tmp_path / "migration.json", lambda summary: summary.update(undoes=undoes))
    listed = {"migration.json": sha256((tmp_path / "migration.json").read_bytes())}
    edit_json(tmp_path / "manifest.json", lambda manifest: manifest["files"].update(listed))
    assert replayproof("report", tmp_path).exit_code == 0
    page = visit(tmp_path / "report.html")
    cause = page.locator("#causes .group").first
    expect(cause.locator("h4")).to_contain_text(["The old code", play])
    expect(cause).to_contain_text(re.compile(rf"app.py:\d+ in the {line} code"))
    expect(page.locator("aside .side")).to_have_text(["Old code", "New code"])
    assert "Back to the migration" in (tmp_path / "cases.html").read_text()
