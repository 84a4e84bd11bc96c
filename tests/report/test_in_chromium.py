import re

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from receipts.made_up import ERROR, HAZARD, HOLDS, NOT_APPLICABLE, RERUN, STORY, VIOLATED, case, save
from replayproof.commands.compare import compare
from replayproof.model.manifest import Growth, Spread, StoreCost
from replayproof.model.receipt import Edge, Event, GraphShape, ProcessRecord
from replayproof.model.verdicts import Hazard, judge
from replayproof.report import write_reports

RESTART = "A waiting approval survives a restart"
NOTE = "The lock was published on Python 3.13.14, and this run used 3.11.2."
FAILING = "case-loses_a_type-sqlite-1.2.12"


def sweep(durability, order, repeats):
    findings = [
        finding
        for at, repeated in enumerate(repeats)
        for finding in (
            judge(f"point {at}: final state", 1, 1, point=f"point {at}"),
            judge(f"point {at}: effects repeated", repeated, 0, [RERUN.when(1)], point=f"point {at}"),
        )
    ]
    return case("sweep", *findings, parameters={"graph": "chain", "durability": durability, "order": order})


def costs(store, note=None):
    growth = [Growth(steps, {"put": steps + 2}, steps**2 * 90) for steps in (10, 100, 1000)]
    return StoreCost("1.2.12", store, growth, Spread(3, 2, 4, 9), Spread(6, 5, 8, 9), note)


def rendered(path, cases, **fields):
    return write_reports(save(path, cases, **fields), path)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    cases = [
        case("pays_once", HOLDS, headline=RESTART),
        case("pays_once", NOT_APPLICABLE, store="memory", headline=RESTART),
        case("pays_once", HOLDS, store="postgres", headline=RESTART),
        case("notifies_twice", HOLDS, HAZARD, headline=RESTART),
        case("notifies_twice", NOT_APPLICABLE, store="postgres", headline=RESTART),
        case("loses_a_type", VIOLATED),
        case("loses_a_type", judge("amount", "<b> & 'c'", "<b> & 'c'"), store="memory"),
        sweep("sync", "eager", [0, 1, 0]),
        sweep("async", "lag", [0, 1, 1, 2]),
        case("sweep", ERROR, parameters={"graph": "chain", "durability": "exit", "order": "lag"}),
    ]
    cost = [costs("sqlite"), StoreCost("1.2.12", "theirs", [Growth(10, {"put": 12}, None)], note="No size.")]
    return rendered(tmp_path_factory.mktemp("run"), cases, python_note=NOTE, cost=cost)


def shown_cases(page):
    return page.locator(".case:visible").evaluate_all("all => all.map(it => it.id.split('-')[1])")


def test_the_first_screen_tells_the_outcome_the_pins_and_what_survives(visit, report):
    page = visit(report)
    expect(page.locator("h1")).to_contain_text("2 cases violated and 1 case could not be judged")
    for text in ("4 scenarios on sqlite, memory and postgres", NOTE, RESTART, "All other scenarios"):
        expect(page.locator("#summary").get_by_text(text)).to_be_in_viewport(ratio=1)
    expect(page.locator("#survival td[data-column]")).to_have_text(
        [
            "▲ hazard 1 of 2",
            "∅ n/a",
            "∅ in part 1 held, 1 n/a",
            "not run",
            "✗ violated 2 of 4",
            "∅ in part 1 held, 3 not run",
            "not run",
            "not run",
        ]
    )
    expect(page.locator("#survival .cause")).to_contain_text(RERUN.cause)
    expect(page.locator("h2").last).to_have_text("What was not tested")


def test_what_check_found_reads_as_sentences_with_the_whole_remedy(visit, tmp_path):
    told = ["tool:pay fired again", "Cause: " + "why " * 60 + "so.", "Remedy: Move it to the 'next' node."]
    cases = [case(name, judge("effects fire once", told, [])) for name in ("kill", "race")]
    first, second = visit(rendered(tmp_path, cases, kind="check")).locator(".message").all_inner_texts()
    assert first.splitlines() == second.splitlines() == told


def test_a_case_shows_its_checks_timeline_and_graph(visit, report):
    opened = visit(report, f"#{FAILING}").locator(f"id={FAILING}")
    expect(opened.locator(".checks td")).to_have_text(["✗ violated", "amount", "[7]", "(7,)"])
    expect(opened.locator(".turns li")).to_contain_text(["◆ notify ✗ SIGKILL", "◆ refund"])
    expect(opened.get_by_text("PID 4102")).to_be_in_viewport()
    assert opened.locator("use").bounding_box()["height"] > 150


def test_filters_and_search_narrow_the_grid_and_the_cases(visit, report):
    page = visit(report)
    page.locator(".tally .hazard").click()
    assert shown_cases(page) == ["notifies_twice", "sweep"]
    page.get_by_role("button", name="Clear").click()
    expect(page.locator("#match-count")).to_have_text("10 of 10 cases")
    page.select_option("[name=store]", "memory")
    assert shown_cases(page) == ["pays_once", "loses_a_type"]
    page.select_option("[name=store]", "")
    for words, found in [
        ("NOTIFIES twice sqlite", ["notifies_twice"]),
        ("<b> &", ["loses_a_type"]),
        ("span", []),
    ]:
        page.fill("[name=search]", words)
        assert shown_cases(page) == found
        expect(page.locator("#grid th[scope=row]:visible")).to_have_text(found)


def test_it_works_from_the_keyboard_and_a_link_beats_a_filter(visit, report):
    page = visit(report)
    page.keyboard.type("/(7,)")
    assert shown_cases(page) == ["loses_a_type"]
    for _ in range(10):
        if page.evaluate("document.activeElement.matches('#grid a.holds')"):
            break
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    linked = page.locator("id=case-loses_a_type-memory-1.2.12")
    expect(linked.locator("summary")).to_be_focused()
    expect(linked.locator(".checks")).to_be_in_viewport()
    page.keyboard.press("Enter")
    expect(linked.locator(".checks")).to_be_hidden()


def test_the_sweep_is_a_map_of_points_by_mode_and_cost_is_plotted(visit, report):
    page = visit(report)
    expect(page.locator(".mode a")).to_have_text(["sync, eager", "async, lag", "exit, lag"])
    expect(page.locator(".mode .points")).to_have_text(["✓▲✓", "✓▲▲✗", ""])
    expect(page.locator(".mode > small")).to_contain_text(
        ["fails at 1", "fails at 3", "Points may be missing"]
    )
    expect(page.locator("#sweep")).to_contain_text(re.compile("not power loss.*not every order"))
    expect(page.locator("#sweep .held")).to_have_count(0)
    page.get_by_text("Point by point").click()
    expect(page.locator("#sweep tr").last).to_contain_text("effects repeated: 2")
    heights = page.locator(".plot circle").evaluate_all("all => all.map(it => it.cy.baseVal.value)")
    assert heights[0] - heights[1] == pytest.approx(heights[1] - heights[2], abs=0.2) != 0
    expect(page.locator("#cost")).to_contain_text("not measured")


def test_releases_share_a_grid_with_a_differences_only_view(visit, tmp_path):
    def both(name, old, new):
        return case(name, old), case(name, new, release="1.3.6")

    edited = b"# another story\n"
    pairs = [
        both("same", HAZARD, HAZARD),
        both("worse", HOLDS, VIOLATED),
        both("other_value", VIOLATED, judge("amount", None, [7])),
        both("failed", ERROR, ERROR),
        both("lacking", NOT_APPLICABLE, HOLDS),
        (case("edited", HOLDS), case("edited", HOLDS, release="1.3.6", story=edited)),
    ]
    old = save(tmp_path / "old", [*(pair[0] for pair in pairs), case("vanished", HOLDS)])
    new = save(tmp_path / "new", [pair[1] for pair in pairs], stories=(STORY, edited))
    page = visit(write_reports(old, tmp_path / "both", others=[new]))
    expect(page.locator("#grid thead th")).to_have_text(["Scenario", "1.2.12", "1.3.6"])
    expect(page.locator("#grid th:has(small)")).to_have_text("edited story edited")
    page.get_by_label("Differences only").check()
    expect(page.locator("#grid th[scope=row]:visible")).to_have_text(
        ["worse", "other_value", "failed", "lacking", "vanished"]
    )
    expect(page.locator("#grid tr", has_text="other_value").locator("a")).to_contain_text(["(a)", "(b)"])
    expect(page.locator("#survival thead th")).to_have_text(["1.2.12", "1.3.6"])
    expect(page.locator("#survival tr", has_text="worse").locator("td")).to_have_text(
        ["✓ holds", "✗ violated"]
    )


def test_with_several_stores_and_releases_a_cell_names_the_release_at_fault(visit, tmp_path):
    cases = [
        case("pays", HOLDS),
        case("pays", VIOLATED, release="1.3.6"),
        case("pays", HOLDS, store="memory"),
    ]
    page = visit(rendered(tmp_path, cases))
    expect(page.locator("#survival [data-column=sqlite]")).to_contain_text("on 1.3.6")
    expect(page.locator("#grid thead th")).to_have_text(["Scenario", "Store", "1.2.12", "1.3.6"])


LOWEST_CONTRAST = """() => {
  const channels = colour => colour.match(/[\\d.]+/g).map(Number);
  const light = colour => channels(colour).slice(0, 3).map(c => ((c / 255 + .055) / 1.055) ** 2.4)
    .reduce((sum, c, at) => sum + c * [.2126, .7152, .0722][at], .05);
  const behind = it => (colour => channels(colour)[3] === 0 ? behind(it.parentElement) : colour)(
    getComputedStyle(it).backgroundColor);
  return Math.min(...Array.from(document.querySelectorAll('body *:not(u, svg *)'), it => {
    const pair = [light(getComputedStyle(it).color), light(behind(it))];
    return Math.max(...pair) / Math.min(...pair);
  }));
}"""


def test_it_is_legible_in_light_dark_and_print(visit, report):
    page = visit(report)
    papers = []
    for media, scheme in [("screen", "light"), ("screen", "dark"), ("print", "dark")]:
        page.emulate_media(media=media, color_scheme=scheme)
        assert page.evaluate(LOWEST_CONTRAST) >= 4.5
        papers.append(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert papers[0] == papers[2] != papers[1]
    expect(page.locator("#filters")).to_be_hidden()
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(page.locator(f"id={FAILING}").locator(".checks")).to_be_visible()
    expect(page.locator("#hazards").get_by_text(RERUN.remedy)).to_be_visible()


def test_it_reads_without_scripts(visit, report):
    page = visit(report, java_script_enabled=False)
    page.locator(".case summary", has_text="notifies_twice").first.click()
    expect(page.locator(".case[open] .alert")).to_be_visible()


def test_markup_stays_text_and_long_names_fit_a_phone(visit, tmp_path):
    text = "</noscript></script></title>\"'><img src=x onerror=alert(1)><!--" + "long" * 30
    hazard = Hazard(text, text, f"javascript:alert(1)//{text}")
    finding = judge(text, text, 0, [hazard.when(text)], point=text)
    everywhere = case(
        text,
        finding,
        judge(text, text, 0),
        store=text,
        headline=text,
        parameters={"graph": text, "durability": text, text: text},
        error=text,
        processes=[ProcessRecord(text, 1, text, "cold", 1, text, 0, 1, text)],
        events=[Event(0, 0, "effect", text), Event(0, None, "fault", text)],
        graph=GraphShape([text, "b"], [Edge(text, "b", True, text)]),
    )
    everywhere = replace(
        everywhere, case="\"'><img src=x>", about=replace(everywhere.about, topic=text, tags=[text])
    )
    cases = [everywhere, sweep("sync", "lag", [0, 1] * 40)]
    fields = {"python_note": text, "not_tested": [text], "selectors": [text], "cost": [costs(text, text)]}
    page = visit(rendered(tmp_path, cases, **fields), viewport={"width": 360, "height": 740})
    expect(page.locator("#sweep .held")).to_have_text("Checks that hold at every point: “final state”.")
    page.locator("#grid a").first.click()
    expect(page.locator(".case[open] .seen").first).to_have_text(repr(text))
    for _ in range(2):
        page.locator("details").evaluate_all("all => all.forEach(it => it.open = true)")
    expect(page.locator("noscript, img, a[href^=javascript]")).to_have_count(0)
    expect(page.locator("script")).to_have_count(2)
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_comparison_keeps_markup_as_text_fits_a_phone_and_leads_to_its_cases(visit, tmp_path):
    text = "\"'><img src=x onerror=alert(1)>_" + "long" * 30
    save(tmp_path / "old", [case(text, judge(text, 0, 0))])
    save(
        tmp_path / "new", [case(text, judge(text, text, 0, [Hazard(text, text).when(text)]), release="1.3.6")]
    )
    report = compare(tmp_path / "old", tmp_path / "new", out=tmp_path / "out").report
    page = visit(report, viewport={"width": 360, "height": 740}, color_scheme="dark")
    expect(page.locator("h1")).to_contain_text("1 scenario worse")
    expect(page.locator(".changes a")).to_have_text(text)
    expect(page.locator("img")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate(LOWEST_CONTRAST) >= 4.5
    anchor = page.locator(".sides a").last.get_attribute("href").removeprefix("cases.html")
    expect(visit(report.with_name("cases.html"), anchor).locator(".case[open] .seen")).to_have_text(
        repr(text)
    )


@pytest.mark.slow
def test_a_long_report_builds_only_what_is_looked_at(visit, tmp_path):
    cases = 600
    many = (case(f"case_{number}", judge("number", number, number)) for number in range(cases))
    page = visit(rendered(tmp_path, many), f"#case-case_{cases - 1}-sqlite-1.2.12")
    expect(page.locator(".inside")).to_have_count(1)
    expect(page.locator(".inside .seen")).to_have_text(str(cases - 1))
    assert page.evaluate("document.querySelectorAll('*').length") < 12 * cases + 500
    expect(page.locator("#more-cases")).to_contain_text(f"Showing 500 of {cases:,} cases")
    page.locator("#more-cases button").click()
    expect(page.locator("id=case-case_550-sqlite-1.2.12")).to_be_visible()
    page.fill("[name=search]", f"case_{cases - 2}.")
    expect(page.locator("#match-count")).to_have_text(f"1 of {cases:,} cases")
