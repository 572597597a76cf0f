"""What a user does on the web page, in Playwright."""

import csv
import io

from playwright.sync_api import expect

from oculi import Disc

PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True}


def uploads(files):
    return [
        {"name": name, "mimeType": "application/octet-stream", "buffer": content}
        for name, content in files.items()
    ]


def choose(page, files):
    page.set_input_files("#files", uploads(files))


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def attach(within, button, files):
    with within.page.expect_file_chooser() as chooser:
        press(within, button)
    chooser.value.set_files(files)


def card_of(page, name):
    return page.get_by_role("article", name=name, exact=True)


def assign(page, name, *, patient, eye, date=""):
    card_of(page, name).locator(".assign").click()
    dialog = page.locator("#assign")
    dialog.get_by_label("Patient ID").fill(patient)
    dialog.get_by_role("combobox", name="Eye").select_option(eye)
    dialog.get_by_label("Photographed on").fill(date)
    press(dialog, "Assign")
    expect(card_of(page, name)).to_have_attribute("aria-busy", "false")


def download(page, name):
    """Press a button, and give the saved file's name and content."""
    with page.expect_download() as saved:
        press(page, name)
    return saved.value.suggested_filename, saved.value.path().read_bytes()


def table(page):
    content = download(page, "Download CSV")[1]
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def box_of(row):
    return Disc(*(float(row[key]) for key in ("cx", "cy", "width", "height")))


def hold_answers(page, route="card"):
    """From now on, each such request waits in the returned list until it is continued."""
    held = []
    page.route(f"**/page/{route}", lambda request: held.append(request))
    return held


def wait_for(page, condition):
    for _ in range(3000):
        if condition():
            return
        page.wait_for_timeout(20)
    raise TimeoutError
