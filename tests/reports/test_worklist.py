import datetime

import pytest
from made_up_records import POLICY, made_up
from playwright.sync_api import expect

from oculi.pipeline.patients import by_patient
from oculi.reports import worklist

MARKUP = '"><img src=x onerror=alert(1)>'
RECORDS = [
    made_up("routine", "a.jpg", patient="Zoë", eye="OD", date="2027-01-04"),
    made_up("routine", "b.jpg", patient="Zoë", eye="OS", date="2027-01-04"),
    made_up("routine", "c.jpg", patient="007", eye="OD", date="2027-01-03"),
    made_up("urgent", "d.jpg", patient="007", eye="OS", date="2027-01-03", volume="d.e2e"),
    made_up("routine", "e.jpg", patient=MARKUP, eye="OD", date="2027-01-04"),
    made_up("routine", "stray.jpg"),
]
ORDER = ["007", MARKUP, "stray.jpg", "Zoë"]


def render(records, folder, **options):
    rows = worklist.Worklist(folder, POLICY)
    for answer in by_patient(records, POLICY):
        rows.add(answer, {})
    return "".join(rows.render("A model.", **options))


@pytest.fixture
def page(browser):
    page = browser.new_page()
    yield page
    page.close()


def show(page, folder, records, **options):
    (folder / "report.html").write_text(render(records, folder, **options), encoding="utf-8")
    page.goto((folder / "report.html").as_uri())
    return page.locator(".who:visible")


def test_the_worklist_is_dated_ordered_searched_and_filtered(page, tmp_path):
    who = show(page, tmp_path, RECORDS)
    expect(who).to_have_text(ORDER)
    expect(page.locator(".badge")).to_contain_text(["Urgent", "Retake", "Routine", "Routine"])
    expect(page.locator(".dated")).to_contain_text(str(datetime.date.today().year))
    expect(page.locator(".visit").first).to_contain_text("d.jpg, with the volume d.e2e")

    page.get_by_role("searchbox").fill("ZOE")
    expect(who).to_have_text(["Zoë"])
    expect(page.get_by_role("status")).to_have_text("Showing 1 of 4. Urgent rows hidden: 1.")
    page.get_by_role("searchbox").fill("")
    page.get_by_label("Date").select_option("2027-01-04")
    expect(who).to_have_text([MARKUP, "Zoë"])
    page.get_by_role("button", name="Retake").click()
    expect(who).to_have_text([MARKUP])


def test_the_worklist_fits_a_phone_and_follows_dark_mode(page, tmp_path):
    page.set_viewport_size({"width": 340, "height": 700})
    page.emulate_media(color_scheme="dark")
    show(page, tmp_path, [*RECORDS, made_up("review", "x" * 200, patient="y" * 64)])
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert max(map(int, colour.strip("rgb()").split(","))) < 60


def test_a_live_worklist_reloads_itself_and_keeps_the_search(page, tmp_path):
    page.clock.install()
    who = show(page, tmp_path, RECORDS, is_live=True)
    page.get_by_role("searchbox").fill("00")
    newcomer = made_up("review", patient="008")
    (tmp_path / "report.html").write_text(
        render([*RECORDS, newcomer], tmp_path, is_live=True), encoding="utf-8"
    )
    with page.expect_navigation():
        page.clock.fast_forward(20_000)
    expect(who).to_have_text(["007", "008"])
    assert page.url.endswith("report.html")


def test_a_long_worklist_keeps_the_most_urgent_and_counts_all(tmp_path, monkeypatch):
    monkeypatch.setattr(worklist, "MOST_PHOTOGRAPHS", 5)
    records = [made_up("routine", f"{number}.jpg") for number in range(1200)]
    text = render([*records, made_up("urgent", "last.jpg")], tmp_path)
    assert text.count("<details") == 5
    assert all(part in text for part in ("last.jpg", "1,200", "only the first 5"))
