"""What can go wrong, how badly, what to do and where the proof is, asked of a run's page in Chromium."""

import json
import shlex
import shutil
import urllib.parse
from pathlib import Path

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

import support
from receipts.made_up import HAZARD, HOLDS, NOT_APPLICABLE, RERUN, STORY, VIOLATED, case, replayproof, save
from replayproof.commands.compare import compare
from replayproof.model.harms import Harm
from replayproof.model.verdicts import Hazard, Judgement, judge
from replayproof.report import write_reports
from support.postgres import require_postgres

ONCE = "An action happens once"
PAID_TWICE, A_LIST = Harm("repeated", "A refund is paid twice"), Harm("minor", "A tuple becomes a list")
RETRY, TUPLE = Hazard("A retry starts from the top.", "Give it a key."), Hazard("No `tuple`.", "Use lists.")
HARMS = {RERUN.cause: PAID_TWICE, RETRY.cause: PAID_TWICE, TUPLE.cause: A_LIST}
PHONE = {"width": 360, "height": 740}


def showing(hazard):
    return judge("value", 2, 1, [hazard.when(2)])


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    cases = [
        *(case(f"tuple_{number}", showing(TUPLE), store="memory", harms=HARMS) for number in range(30)),
        case("notifies", HAZARD, headline=ONCE, harms=HARMS),
        case("notifies", HOLDS, store="memory", headline=ONCE),
        case("retries", showing(RETRY), harms=HARMS),
    ]
    path = tmp_path_factory.mktemp("run")
    return write_reports(save(path, cases), path)


def target_of(link):
    return Path(urllib.parse.unquote(urllib.parse.urlsplit(link.evaluate("it => it.href")).path))


def test_hazards_are_one_for_each_root_cause_and_the_gravest_leads(visit, report):
    hazards = visit(report).locator(".known")
    expect(hazards.locator("h4")).to_have_text([PAID_TWICE.title, A_LIST.title])
    for text in (RERUN.remedy, RETRY.remedy, "On sqlite."):
        expect(hazards.first.get_by_text(text)).to_be_visible()


def test_a_store_that_was_not_run_says_so_with_its_command(visit, report):
    page = visit(report)
    expect(page.locator("#survival tbody tr").first.locator("td").last).to_have_text("not run")
    words = shlex.split(page.locator("#not-run .command").inner_text())
    assert words[:4] == ["replayproof", "run", "--env", str(report.parent / "locks/1.2.12.lock")]
    assert "postgres" in words and "sqlite" not in words


@pytest.mark.parametrize(
    ("selectors", "said"), [([], "holds"), (["mine.py"], "holds"), (["core"], "in part")]
)
def test_a_row_holds_only_if_all_of_its_scenarios_were_selected(visit, tmp_path, selectors, said):
    run = save(tmp_path, [case("notifies", HOLDS, headline=ONCE)], selectors=selectors)
    expect(visit(write_reports(run, tmp_path)).locator("#survival [data-column=sqlite]")).to_contain_text(
        said
    )


@pytest.mark.slow
def test_a_store_filter_narrows_hazards_and_grid_and_lives_in_the_address(visit, report):
    page = visit(report)
    page.select_option("[name=store]", "sqlite")
    page.locator(".case summary", has_text="retries").click()
    page = visit(report, page.url.removeprefix(report.as_uri()))
    expect(page.locator(".known h4:visible")).to_have_text([PAID_TWICE.title])
    expect(page.locator("#grid thead th:visible")).to_have_text(["Scenario", "sqlite"])
    expect(page.locator("#grid a:visible")).to_have_text(["▲ hazard", "▲ hazard"])
    expect(page.locator(".case[open] summary")).to_contain_text("retries")


def test_search_finds_row_titles_and_receipt_ids_and_says_when_nothing_matches(visit, report):
    page = visit(report)
    for words, found in [(ONCE, 2), ("retries-sqlite-1.2.12", 1), (PAID_TWICE.title, 2), ("zebra", 0)]:
        page.fill("[name=search]", words)
        expect(page.locator(".case:visible")).to_have_count(found)
        expect(page.locator("#no-match")).to_be_visible(visible=not found)


def test_back_brings_back_the_focus_and_the_filters(visit, report):
    page = visit(report)
    tile = page.locator(".tally .holds")
    tile.click()
    cell = page.locator("#grid a.holds")
    cell.click()
    expect(page.locator(".case[open] summary")).to_be_focused()
    page.go_back()
    expect(cell).to_be_focused()
    page.go_back()
    expect(tile).to_be_focused()
    expect(page.locator("#match-count")).to_have_text("33 of 33 cases")


def test_on_a_phone_a_badge_keeps_its_store_and_the_legend_stays(visit, report):
    page = visit(report, viewport=PHONE)
    cell = page.locator("#grid td:has(a.holds)")
    assert cell.evaluate("it => getComputedStyle(it, '::before').content") == '"memory"'
    expect(page.get_by_text("a known bad outcome")).to_be_visible()


@pytest.mark.parametrize("from_a_zip", [False, True])
def test_a_case_links_to_its_receipt_and_source_wherever_it_is_rendered(visit, report, tmp_path, from_a_zip):
    run = shutil.make_archive(tmp_path / "run", "zip", report.parent) if from_a_zip else report.parent
    assert replayproof("report", run, "-o", tmp_path / "a page").exit_code == 0
    opened = visit(tmp_path / "a page/report.html", "#case-retries-sqlite-1.2.12").locator(".case[open]")
    receipt = target_of(opened.get_by_role("link", name="retries-sqlite"))
    assert json.loads(receipt.read_text())["case"] == "retries-sqlite-1.2.12"
    assert target_of(opened.get_by_role("link", name="story.py")).read_bytes() == STORY
    assert shlex.split(opened.locator(".command").inner_text())[2] == str(run)
    expect(opened.get_by_role("button", name="Copy")).to_have_count(1)


@pytest.mark.slow
def test_a_real_case_on_postgresql_is_reproduced_by_its_command(visit, tmp_path):
    require_postgres()
    ran = support.replayproof("run", "core", "--store", "postgres", "--out", tmp_path / "a run")
    assert "(on postgres)\n    Remedy: " in ran.stdout
    page = visit(tmp_path / "a run/report.html")
    expect(page.locator("#survival thead th").first).to_have_text("postgres")
    page.locator(".known").first.get_by_role("link", name="postgres", exact=True).click()
    opened = page.locator(".case[open]")
    expect(opened).to_contain_text("PostgreSQL 1")
    again = support.replayproof(*shlex.split(opened.locator(".command").inner_text())[1:], "--json")
    assert (again.exit_code, again.json["proved"]) == (0, ["consistent", "cases-reproduced"])
    assert again.stderr.count("hazard: ") == 1


def test_a_regression_gives_its_bisect_and_what_cannot_run_is_not_called_removed(visit, tmp_path):
    lacking = replace(NOT_APPLICABLE, observed=["sqlite-store"])
    old = save(tmp_path / "old", [case("pays", judge("amount", [7], [7])), case("stores", HOLDS)])
    save(
        tmp_path / "new", [case("pays", VIOLATED, release="1.3.6"), case("stores", lacking, release="1.3.6")]
    )
    report = compare(old.path, tmp_path / "new", out=tmp_path / "out").report
    page = visit(report)
    expect(page.locator("h1")).to_contain_text("1 scenario worse, 1 can no longer run")
    bisect = "replayproof bisect pays --from 1.2.12 --to 1.3.6 --store sqlite"
    expect(page.locator(".command").last).to_have_text(bisect)
    link = page.locator(".sides a").nth(1)
    link.click()
    expect(page.locator(".case[open] .command").last).to_have_text(bisect)
    page.go_back()
    expect(link).to_be_focused()


@pytest.mark.parametrize("cases", [2_000, 10_000])
@pytest.mark.slow
def test_a_large_report_loads_its_cases_on_demand_and_they_are_verified(visit, tmp_path, cases):
    many = (
        case(f"case_{n}", judge("number", n, n), Judgement("long", "x" * 500, "x" * 500, "holds"))
        for n in range(cases)
    )
    report = write_reports(save(tmp_path, many), tmp_path)
    page = visit(report)
    expect(page.locator("h1")).to_be_visible()
    assert (page.locator("script[src]").count(), report.stat().st_size < 200_000) == (0, True)
    page.locator("#not-tested").scroll_into_view_if_needed()
    expect(page.locator("#more-cases")).to_contain_text(f"Showing 500 of {cases:,} cases")
    page.fill("[name=search]", f"What happens in case_{cases - 2}.")
    expect(page.locator("#match-count")).to_have_text(f"1 of {cases:,} cases")
    linked = visit(report, f"#case-case_{cases - 1}-sqlite-1.2.12")
    expect(linked.locator(".case[open] .seen").first).to_have_text(str(cases - 1))
    parts = json.loads(linked.locator("#results").get_attribute("data-parts"))
    loaded = [each.get_attribute("src") for each in linked.locator("script[src]").all()]
    assert loaded == [*parts["results"], parts["insides"][-1][0]]
    assert max(each.stat().st_size for each in (tmp_path / "report.parts").iterdir()) < 400_000

    assert replayproof("verify", tmp_path).exit_code == 0
    edited, deleted, *_ = (tmp_path / "report.parts").iterdir()
    edited.write_text(edited.read_text().replace("holds", "HOLDS"))
    deleted.unlink()
    said = replayproof("verify", tmp_path).output
    assert f"{edited.name}: edited" in said and f"{deleted.name}: missing" in said


def test_and_more_leads_to_the_rest_on_a_runs_page(visit, report, tmp_path):
    page = visit(report)
    page.get_by_text("Why, and the proof: 30 cases").click()
    page.get_by_role("link", name="and 18 other scenarios").click()
    expect(page.locator(".case:visible")).to_have_count(30)

    hazards = [case(f"h{n}", showing(Hazard(f"Cause {n}.", "Mend.")), headline=ONCE) for n in range(5)]
    faults = case("faults", judge("faults", [f"fault {n}" for n in range(14)], []))
    page = visit(write_reports(save(tmp_path, [*hazards, faults]), tmp_path))
    page.locator("#survival").get_by_text("and 3 more").click()
    expect(page.locator("#survival .cause a:visible")).to_have_count(5)
    page.locator("#attention").get_by_role("link", name="and 3 more").click()
    assert "fault 10" in target_of(page.locator(".case[open] .seen a")).read_text()


def test_and_more_unfolds_the_changes_of_a_comparison(visit, tmp_path):
    for side, value, release in (("old", 0, "1.2.12"), ("new", 1, "1.3.6")):
        checks = [judge(f"check {n}", value, 0) for n in range(13)]
        save(tmp_path / side, [case("pays", *checks, release=release)])
    page = visit(compare(tmp_path / "old", tmp_path / "new", out=tmp_path / "out").report)
    page.get_by_role("link", name="and 12 more").click()
    expect(page.locator(".sides tbody tr:visible")).to_have_count(13)


def test_a_search_scrolls_to_its_results(visit, report):
    low = {"width": 1280, "height": 400}
    typed, linked = visit(report, viewport=low), visit(report, "?search=retries", viewport=low)
    typed.locator("#not-tested").scroll_into_view_if_needed()
    typed.keyboard.type("/tuple")
    for page in (typed, linked):
        expect(page.locator(".known h4:visible")).to_be_in_viewport()
