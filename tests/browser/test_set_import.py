import pytest
from playwright.sync_api import expect

from tests.evals.toy import MOVED


@pytest.mark.one_mode
def test_the_file_stays_chosen_while_the_page_asks_about_its_name(instance, new_page):
    (instance.folder / "core.yaml").write_text(MOVED)
    (instance.folder / "core.csv").write_text("question,expected,memories\nDinner?,tofu,Likes tofu\n")
    page = new_page()
    page.goto(instance.serve())

    def choose(name):
        page.goto(f"{instance.url}/p/default/replays/")
        page.get_by_label("Set file").set_input_files(instance.folder / name)
        page.get_by_role("button", name="Import a set file").click()

    choose("core.yaml")
    expect(page.get_by_text("Imported as core@1.")).to_be_visible()
    choose("core.csv")
    page.get_by_label("Another name").fill("meals")
    page.get_by_label("Another name").press("Enter")
    expect(page.get_by_text("Imported as meals@1.")).to_be_visible()
    choose("core.csv")
    page.get_by_role("button", name="Replace core").click()
    expect(page.get_by_text("3 cases removed, 0 changed, 1 added. What it held")).to_be_visible()
