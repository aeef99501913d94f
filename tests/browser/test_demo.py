import re

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

from tests.support.instance import Instance
from tests.support.services import until

pytestmark = pytest.mark.one_mode  # test_loop.py goes round the loop in both.

MAIN_PAGES = ["", "review/", "review/disputes/", "review/agreement/", "cases/", "cases/1/", "replays/"]
MAIN_PAGES += ["trends/", "health/", "health/quality/", "fixes/", "cases/groups/"]
MAIN_PAGES += ["fixes/2/", "?by=release"]
MAIN_PAGES += [
    "replays/new/",
    "data/",
    "data/users/1/",
    "data/conversations/1/",
    "settings/",
    "settings/members/",
]
UNLINKED_PAGES = ["data/imports/1/undo/", "nowhere/"]
AXE_OPTIONS = {  # The schemes differ only in colour.
    "dark": {"resultTypes": ["violations"], "runOnly": ["color-contrast", "link-in-text-block"]},
    "light": {"resultTypes": ["violations"]},
}

# A card that scrolls hides its last columns as surely as a page does. Only an editor may.
TOO_WIDE = """() => [...document.querySelectorAll("html, body :not(textarea, input, select)")]
    .filter((it) => it.matches("html") || getComputedStyle(it).overflowX === "auto")
    .filter((it) => it.scrollWidth > it.clientWidth + 1)
    .map((it) => `${it.localName}.${it.className} is ${it.scrollWidth}px wide`)"""


@pytest.fixture(scope="module")
def demo(browser, tmp_path_factory, migrated):
    """Seeded and served once, with the cookies of a visitor who followed its link."""
    with Instance(tmp_path_factory.mktemp("demo"), template=migrated) as instance:
        with browser.new_context() as visitor:
            assert visitor.request.get(instance.serve("--demo")).url == f"{instance.url}/p/_demo/"
            # Until a worker is up, every page carries a warning.
            until(lambda: visitor.request.get(f"{instance.url}/healthz?strict").ok, seconds=120, pause=0.3)
            instance.cookies = visitor.storage_state()
        yield instance


@pytest.fixture
def page(demo, new_page):
    return new_page(storage_state=demo.cookies)


def test_the_demos_main_pages_have_no_serious_accessibility_fault_and_the_queue_fits_a_laptop(demo, page):
    faults = []
    for path in MAIN_PAGES:
        assert page.goto(f"{demo.url}/p/_demo/{path}").ok
        page.evaluate(AXE_SCRIPT)
        for scheme, options in AXE_OPTIONS.items():
            page.emulate_media(color_scheme=scheme)
            for found in page.evaluate("async (how) => (await axe.run(how)).violations", options):
                if found["impact"] in ("serious", "critical"):
                    faults.append((path, scheme, found["id"], found["nodes"][0]["html"]))
        if path == "review/" and page.evaluate("document.documentElement.scrollHeight") > 900:
            faults.append((path, "scrolls on a laptop"))
    assert faults == []


def test_the_menu_offers_a_project_for_ones_own_data(demo, page):
    page.goto(f"{demo.url}/p/_demo/")
    expect(page.locator("header a[href='/p/default/']")).to_have_count(1)


def test_a_job_that_ends_while_a_link_loads_does_not_call_the_visitor_back(demo, page):
    page.goto(f"{demo.url}/p/_demo/")
    polls = []
    page.route("**/poll", lambda route: polls.append(route))
    with page.expect_request("**/poll"):
        page.evaluate("void htmx.ajax('GET', '/poll')")

    def end_the_job_first(route):
        polls[0].fulfill(headers={"HX-Refresh": "true"})
        page.wait_for_timeout(500)
        route.continue_()

    page.route("**/fixes/", end_the_job_first)
    page.get_by_role("link", name="Fixes", exact=True).click()
    expect(page).to_have_url(f"{demo.url}/p/_demo/fixes/")


def test_the_demos_top_pile_becomes_a_verified_fix_and_a_later_break_is_caught(demo, page):
    page.goto(f"{demo.url}/p/_demo/")
    page.get_by_role("button", name="Start this fix").click()
    state, fix = page.locator("h1 .badge"), page.url

    page.get_by_role("button", name="Replay as things are").click()
    expect(state).to_have_text("Reproduced")
    page.get_by_label("recency").select_option("strict")
    page.get_by_role("button", name="Replay with the change").click()
    expect(state).to_have_text("Not verified")
    expect(page.locator(".notice.error", has_text="Broken by the change")).to_be_visible()

    page.get_by_label("The one change").fill("Prefer the newer fact")
    page.get_by_label("recency").select_option("on")
    page.get_by_role("button", name="Replay with the change").click()
    expect(state).to_have_text("Verified")

    page.locator(".steps > li").last.get_by_role("link").click()
    page.get_by_label("recency").select_option("strict")
    page.get_by_role("button", name="Start replay").click()
    expect(page.locator(".stats .card", has_text="CI gate").locator("dd")).to_have_text("fail")
    expect(page.locator(".results h2").first).to_have_text("Broken")

    page.get_by_label("recency").select_option("off")
    page.get_by_role("button", name="Start replay").click()
    page.get_by_role("button", name="Mark as regressed").click()
    page.goto(fix)
    expect(state).to_have_text("Regressed")


def test_what_belongs_together_stays_on_one_line_on_a_phone(demo, new_page):
    page = new_page(storage_state=demo.cookies, viewport={"width": 390, "height": 844})
    for path, pair in [("cases/", ".filters [type=date]"), ("health/", ".tab-row > *")]:
        page.goto(f"{demo.url}/p/_demo/{path}")
        left, right = (one.bounding_box() for one in page.locator(pair).all())
        assert left["x"] + left["width"] <= right["x"], path


def test_no_page_of_the_demo_scrolls_sideways_on_a_phone(demo, new_page):
    """Follows every kind of link. It comes last, to meet the fix and the runs that the tour above leaves."""
    page = new_page(storage_state=demo.cookies, viewport={"width": 390, "height": 844})
    root = f"{demo.url}/p/_demo/"
    page.goto(f"{root}replays/sweeps/")
    page.get_by_role("button", name="Start a sweep").click()
    expect(page.get_by_role("heading", name="The frontier")).to_be_visible()

    waiting, seen, faults = [root + path for path in ["", *UNLINKED_PAGES]], set(), []
    while waiting:
        url = waiting.pop().partition("#")[0]
        kind = re.sub(r"\d+", "N", url.removeprefix(root).partition("?")[0])
        if kind in seen or "export" in kind or not url.startswith(root):
            continue
        seen.add(kind)
        assert page.goto(url).status == (404 if kind == "nowhere/" else 200), url
        faults += [(url, fault) for fault in page.evaluate(TOO_WIDE)]
        waiting += page.evaluate("[...document.links].map((link) => link.href)")
    assert faults == []
    assert {"replays/sweeps/N/", "replays/sets/N/coverage/", "settings/privacy/erase/"} <= seen
