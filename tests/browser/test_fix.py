from playwright.sync_api import expect


def test_the_demos_top_pile_becomes_a_verified_fix_and_a_later_break_is_caught(instance, new_page):
    page = new_page()
    page.goto(instance.serve("--demo"))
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
