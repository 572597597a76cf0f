import csv
import io

import numpy as np
import pytest
from dicom_files import patient_photograph, to_bytes
from pdf_files import page_text
from playwright.sync_api import expect

from oculi import Disc
from oculi.core.record import DISCLAIMER
from oculi.reports.wording import headline, percent
from oculi.web.intake import Limits


def choose(page, files):
    uploads = [
        {"name": name, "mimeType": "image/jpeg", "buffer": content}
        for name, content in files.items()
    ]
    page.set_input_files("#files", uploads)


def card_of(page, name):
    return page.get_by_role("article", name=name, exact=True)


def download(page, button):
    with page.expect_download() as saved:
        button.click()
    return saved.value.suggested_filename, saved.value.path().read_bytes()


def table(page):
    content = download(page, page.get_by_role("button", name="Download CSV"))[1]
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def box_of(row):
    return Disc(*(float(row[key]) for key in ("cx", "cy", "width", "height")))


def hold_answers(page):
    """From now on, each request for a card waits in the returned list until it is continued."""
    held = []
    page.route("**/page/card", lambda route: held.append(route))
    return held


def wait_for(page, condition):
    for _ in range(6000):
        if condition():
            return
        page.wait_for_timeout(20)
    raise TimeoutError


def test_upload_result_box_correction_and_pdf(open_page, server, predictor, retina, encode):
    content = encode(retina[100:605], "TIFF")  # not square, and no browser shows it
    page = open_page(server)
    choose(page, {"left.tif": content})
    card, record = card_of(page, "left.tif"), predictor.predict(content)
    expect(card.locator(".headline")).to_have_text(headline(record, predictor.spec.policy))
    expect(card.locator(".percent")).to_have_text(
        [percent(chance) for chance in record.probabilities.values()]
    )
    expect(page.get_by_text(DISCLAIMER)).to_have_count(1)
    expect(card.locator(".stage img")).to_have_js_property("naturalWidth", 705)
    card.get_by_role("slider", name="Heat map").fill("0")
    expect(card.locator(".crop .heat")).to_have_css("opacity", "0")

    card.get_by_role("button", name="Move the box").click()
    stage, box = card.locator(".stage").bounding_box(), card.locator(".box").bounding_box()
    scale, x, y = stage["width"] / 705, box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    assert ((x - stage["x"]) / scale, (y - stage["y"]) / scale) == pytest.approx(
        (record.disc.cx, record.disc.cy), abs=1
    )
    page.mouse.move(x + 5, y)
    page.mouse.down()
    page.mouse.move(x + 5 + 20 * scale, y - 10 * scale)
    page.mouse.up()
    with page.expect_response("**/page/card"):
        card.get_by_role("button", name="Run again").click()
    expect(card).to_contain_text("the box that you placed")
    (row,) = table(page)
    assert box_of(row).distance(record.disc.moved(dx=20, dy=-10)) < 2
    assert float(row["confidence"]) == pytest.approx(
        predictor.predict(content, disc=box_of(row)).confidence, abs=0.01
    )

    card.get_by_role("button", name="Referral PDF").click()
    page.get_by_label("Patient").fill("홍길동 <b>Müller</b>")
    page.get_by_label("Eye").select_option("Left")
    name, pdf = download(page, page.get_by_role("button", name="Download PDF"))
    assert name == "left_tif-referral.pdf"
    for words in ("Patient 홍길동 <b>Müller</b>", "Left eye", "placed by the user", "left.tif"):
        assert words in page_text(pdf)
    assert percent(float(row["confidence"])) in page_text(pdf)
    card.get_by_role("button", name="Referral PDF").click()
    expect(page.get_by_label("Patient")).to_have_value("")
    page.keyboard.press("Escape")

    card.get_by_role("button", name="Use the automatic box").click()
    expect(card).to_contain_text("with a box on the disc")
    assert box_of(table(page)[0]) == record.disc


def test_a_card_says_whose_eye_it_is_and_what_to_do(open_page, server, predictor, retina):
    content = to_bytes(patient_photograph(np.hstack([retina, retina[:, ::-1]])))
    record = predictor.predict(content)
    page = open_page(server)
    choose(page, {"IM1": content})
    card = card_of(page, "IM1")
    expect(card).to_have_attribute("data-tone", record.triage)
    for text in ("MRN-4711", "2024-06-11", record.advice, "The file shows 2 eyes"):
        expect(card).to_contain_text(text)


def test_the_keyboard_alone_tries_the_example_and_moves_the_box(open_page, server):
    page = open_page(server)
    for key in ("Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("status")).to_have_text("1 result")
    for key in ["Tab"] * 5 + [
        "Enter",
        "Shift+ArrowRight",
        "Escape",
        "Enter",
        "ArrowDown",
        "ArrowDown",
        "+",
        "Enter",
    ]:
        page.keyboard.press(key)
    card = page.get_by_role("article")
    expect(card).to_contain_text("the box that you placed")
    expect(card).to_be_focused()
    example = server.client.get("/page/example.jpg").content
    found = Disc(**server.client.post("/v1/predict", files={"image": example}).json()["disc"])
    expected = Disc(found.cx, found.cy + 14.1, found.width * 1.05, found.height * 1.05)
    assert vars(box_of(table(page)[0])) == pytest.approx(vars(expected), abs=0.1)


def test_a_tablet_places_the_box_with_a_tap(open_page, server, jpeg):
    page = open_page(server, viewport={"width": 768, "height": 1024}, has_touch=True)
    choose(page, {"a" * 200 + ".jpg": jpeg})
    page.get_by_role("button", name="Move the box").tap()
    side = page.locator(".stage").bounding_box()["width"]
    page.locator(".stage").tap(position={"x": side * 0.8, "y": side * 0.3})
    page.get_by_role("button", name="Run again").tap()
    expect(page.get_by_role("article")).to_contain_text("the box that you placed")
    (row,) = table(page)
    assert box_of(row).distance(Disc(705 * 0.8, 705 * 0.3, 0, 0)) < 4
    assert row["status"] != "ok"  # there is no disc there
    assert page.evaluate("document.documentElement.scrollWidth") <= 768


def test_a_folder_is_ranked_and_its_names_stay_text(
    open_page, server, jpeg, retina, encode, tmp_path
):
    folder = tmp_path / "=1+1"
    markup = '<img src=x onerror="alert(1)"> 홍.jpg'
    files = {"a/od.jpg": jpeg, "b/od.jpg": b"broken", markup: encode(retina * 0), "Thumbs.db": b"x"}
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    page = open_page(server)
    page.set_input_files("#folder", folder)
    names = [f"=1+1/{name}" for name in (markup, "b/od.jpg", "a/od.jpg")]
    expect(page.locator(".name")).to_have_text(names)
    expect(page.locator(".headline")).to_have_text(
        ["Cannot be graded", "Cannot be read", "No swelling"]
    )
    expect(page.locator(".reasons").first).to_contain_text("retake it with more light")
    expect(page.locator("#passed")).to_contain_text("1 file passed over")
    assert [row["input"] for row in table(page)] == [f"'{name}" for name in names]


def test_a_dropped_folder_is_read_to_any_depth(open_page, server, jpeg, tmp_path):
    (tmp_path / "visit" / "os").mkdir(parents=True)
    for path in (tmp_path / "visit" / "os" / "1.jpg", tmp_path / "od.jpg"):
        path.write_bytes(jpeg)
    page = open_page(server)
    data = {
        "items": [],
        "files": [str(tmp_path / "visit"), str(tmp_path / "od.jpg")],
        "dragOperationsMask": 1,
    }
    mouse = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        mouse.send("Input.dispatchDragEvent", {"type": step, "x": 300, "y": 600, "data": data})
    expect(page.locator(".headline")).to_have_text(["No swelling"] * 2)
    assert sorted(page.locator(".name").all_inner_texts()) == ["od.jpg", "visit/os/1.jpg"]


def test_a_late_answer_lands_on_its_own_card_or_nowhere(open_page, server, jpeg, retina, encode):
    page = open_page(server)
    choose(page, {"od.jpg": jpeg})
    page.get_by_role("button", name="Move the box").click()
    held = hold_answers(page)
    page.get_by_role("button", name="Run again").click()
    expect(page.get_by_role("button", name="Referral PDF")).to_be_disabled()
    choose(page, {"od.jpg": encode(retina * 0)})  # another patient's, under the same name
    wait_for(page, lambda: len(held) == 2)
    held.pop().continue_()
    expect(page.locator(".headline")).to_have_text(["Cannot be graded", "Running again…"])
    held.pop().continue_()
    expect(page.locator(".headline")).to_have_text(["Cannot be graded", "No swelling"])

    choose(page, {"od.jpg": jpeg})
    wait_for(page, lambda: held)
    page.get_by_role("button", name="Clear all").click()
    choose(page, {"od.jpg": b"broken"})
    wait_for(page, lambda: len(held) == 2)
    for route in held:
        route.continue_()
    expect(page.locator(".headline")).to_have_text(["Cannot be read"])
    assert [row["status"] for row in table(page)] == ["error"]


def test_a_failed_request_loses_nothing(open_page, server, predictor, jpeg):
    page = open_page(server)
    held = hold_answers(page)
    choose(page, {"a.jpg": jpeg})
    wait_for(page, lambda: held)
    held.pop().abort()
    page.get_by_role("button", name="Try again").click()
    wait_for(page, lambda: held)
    held.pop().fulfill(status=503, headers={"Retry-After": "0.01"})
    wait_for(page, lambda: held)
    held.pop().continue_()
    page.get_by_role("button", name="Move the box").click()
    page.keyboard.press("Shift+ArrowRight")
    page.keyboard.press("Enter")
    wait_for(page, lambda: held)
    held.pop().abort()
    expect(page.get_by_role("article")).to_contain_text("still the earlier result")
    assert box_of(table(page)[0]) == predictor.predict(jpeg).disc


def test_the_page_asks_for_the_token_and_names_the_size_limit(open_page, serve, jpeg):
    page = open_page(serve(token="0123456789abcdef", limits=Limits(upload=1_000_000)))
    choose(page, {"small.jpg": jpeg, "large.jpg": jpeg + bytes(3_000_000)})
    page.get_by_label("Token", exact=True).fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_text("That token was not accepted")).to_be_visible()
    page.get_by_label("Token", exact=True).fill("0123456789abcdef")
    page.keyboard.press("Enter")
    expect(page.locator(".headline")).to_have_text(["Not analysed", "No swelling"])
    expect(card_of(page, "large.jpg")).to_contain_text("limit of 1 MB")
    expect(page.locator("#csv")).to_have_text("Download CSV (1 of 2)")


def test_the_api_reference_works_offline(open_page, server):
    page = open_page(server)
    page.get_by_role("link", name="API").click()
    expect(page.get_by_role("heading", name="POST /v1/predict")).to_be_visible()
