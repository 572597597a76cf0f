"""The page in Chromium. All tests share one browser, and nearly all one server."""

import io
import zipfile

import numpy as np
import pytest
from dicom_files import patient_photograph, to_bytes
from eyes import drawn_eye
from pdf_files import all_text
from PIL import Image
from playwright.sync_api import expect
from volume_files import make_tomogram, make_volume, save_scans
from web_pages import (
    PHONE,
    assign,
    attach,
    box_of,
    card_of,
    choose,
    download,
    hold_answers,
    press,
    table,
    uploads,
    wait_for,
)

from oculi import Disc
from oculi.core.record import DISCLAIMER
from oculi.io.discovery import RESULTS_MARKER, find_pictures
from oculi.reports.wording import headline, percent
from oculi.web.intake import Limits


def test_two_photographs_become_one_patient_and_one_referral(
    open_page, server, predictor, jpeg, swollen
):
    page = open_page(server)
    choose(page, {"a.jpg": jpeg, "b.jpg": swollen})
    expect(page.locator(".name")).to_have_text(["b.jpg", "a.jpg"])
    expect(page.get_by_text(DISCLAIMER)).to_have_count(1)
    assign(page, "a.jpg", patient="<b>007", eye="Right", date="2027-01-04")
    visit = page.get_by_role("region", name="Patient <b>007, 2027-01-04")
    expect(visit.locator("> header")).to_contain_text("no photograph of the left eye")
    expect(visit).to_have_attribute("data-tone", "retake")

    menu = visit.locator("[data-eye=OS]").get_by_role("combobox")
    menu.focus()
    menu.select_option("b.jpg")
    press(visit, "Use")
    expect(visit.locator("> header .advice")).to_have_text(predictor.spec.policy.advice.urgent)
    expect(visit).to_have_attribute("data-tone", "urgent")
    right, left = (card_of(page, name).bounding_box() for name in ("a.jpg", "b.jpg"))
    assert right["y"] == left["y"]
    assert right["x"] + right["width"] <= left["x"]
    rows = [(row["input"], row["patient"], row["eye"], row["triage"]) for row in table(page)]
    assert rows == [("b.jpg", "<b>007", "OS", "urgent"), ("a.jpg", "<b>007", "OD", "routine")]

    press(visit, "Referral PDF")
    notes = [f"Visit {number}: pressure ≥ 25 → rising ↑" for number in range(20)]
    page.get_by_label("Patient's name").fill("홍길동")
    page.get_by_label("Notes").fill("\n".join(notes))
    name, pdf = download(page, "Download PDF")
    assert name == "_b_007-referral.pdf"
    for words in ("홍길동", "<b>007", "a.jpg", "b.jpg", *notes):
        assert words in all_text(pdf)
    press(visit, "Referral PDF")
    expect(page.get_by_label("Patient's name")).to_have_value("")


def test_dicom_files_group_themselves_and_refuse_another_name(open_page, server, retina, jpeg):
    other = {"PatientID": "MRN-9", "PatientName": "Meier^Hans"}
    datasets = {
        "IM1": patient_photograph(retina),
        "IM2": patient_photograph(drawn_eye("edema"), **other),
    }
    page = open_page(server)
    choose(page, {name: to_bytes(dataset) for name, dataset in datasets.items()})
    expect(page.locator(".who")).to_have_text(["Meier, Hans", "Müller, Zoë"])
    visit = page.get_by_role("region", name="Patient MRN-4711")
    expect(visit).to_contain_text("ID MRN-4711 · Born 1980-02-29 · Photographed 2024-06-11")
    attach(visit, "Add a photograph", uploads({"od.jpg": jpeg}))
    expect(visit).to_have_attribute("data-tone", "routine")
    expect(page.locator("#counts li")).to_have_text(["Urgent: 1", "Routine: 1"])

    press(card_of(page, "IM1"), "Patient and eye")
    expect(page.get_by_label("Patient ID")).to_be_disabled()
    page.keyboard.press("Escape")
    press(visit, "Referral PDF")
    page.get_by_label("Patient's name").fill("Hans Meier")
    press(page, "Download PDF")
    expect(page.locator("#referral .problem")).to_contain_text("the names differ")

    choose(page, {"IM3": to_bytes(patient_photograph(retina, PatientName="Okafor^Ada"))})
    expect(visit.locator(".mismatch")).to_be_visible()


def test_a_pattern_reads_patients_from_names(open_page, server, jpeg):
    page = open_page(server)
    choose(page, {"7_right.jpg": jpeg, "7_left.jpg": jpeg})
    expect(page.locator("#progress")).to_have_text("2 results, most urgent first")
    page.get_by_text("Take the patient and eye from file names").click()
    page.get_by_label("Pattern").fill("{name}")
    press(page, "Apply")
    expect(page.locator("#problem")).to_contain_text("must have one or more of")
    page.get_by_label("Pattern").fill("{patient}_{eye}")
    press(page, "Apply")
    expect(page.get_by_role("region", name="Patient 7")).to_have_attribute("data-tone", "routine")


def test_a_moved_box_reaches_the_csv_and_the_pdf(open_page, server, predictor, retina, encode):
    content = encode(retina[100:605], "TIFF")  # not square, and no browser shows it
    record = predictor.predict(content)
    page = open_page(server)
    choose(page, {"left.tif": content})
    card = card_of(page, "left.tif")
    expect(card.locator(".headline")).to_have_text(headline(record, predictor.spec.policy))
    expect(card.locator(".percent")).to_have_text(list(map(percent, record.probabilities.values())))
    expect(card).to_contain_text(record.advice)
    card.get_by_role("slider", name="Heat map").fill("0")
    expect(card.locator(".crop .heat")).to_have_css("opacity", "0")

    press(card, "Move the box")
    stage = page.locator("#editor .stage").bounding_box()
    scale = stage["width"] / 705
    x = stage["x"] + scale * record.disc.cx + 5
    y = stage["y"] + scale * record.disc.cy
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 12 * scale, y - 8 * scale)
    page.mouse.up()
    press(page, "Run again")
    expect(card).to_contain_text("the box that you placed")
    [row] = table(page)
    assert box_of(row).distance(record.disc.moved(dx=12, dy=-8)) < 2
    assert row["disc_source"] == "user"

    press(card, "Referral PDF")
    name, pdf = download(page, "Download PDF")
    assert name == "left_tif-referral.pdf"
    assert "placed by the user" in all_text(pdf)
    assert percent(float(row["confidence"])) in all_text(pdf)
    press(card, "Use the automatic box")
    expect(card).to_contain_text("with a box on the disc")
    assert box_of(table(page)[0]) == record.disc


def test_the_keyboard_alone_tries_the_example_and_moves_the_box(open_page, server):
    page = open_page(server)
    for key in ("Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#progress")).to_have_text("1 result")
    found = box_of(table(page)[0])
    page.get_by_role("button", name="Move the box").focus()
    for key in ("Enter", "Shift+ArrowRight", "Escape", "Enter", "ArrowDown", "+", "Enter"):
        page.keyboard.press(key)
    card = page.get_by_role("article")
    expect(card).to_contain_text("the box that you placed")
    expect(card).to_be_focused()
    expected = Disc(found.cx, found.cy + 7.05, found.width * 1.05, found.height * 1.05)
    assert vars(box_of(table(page)[0])) == pytest.approx(vars(expected), abs=0.11)


def test_on_a_phone_the_editor_stays_put_and_a_box_off_the_disc_gets_no_label(
    open_page, server, jpeg, swollen
):
    page = open_page(server, **PHONE)
    name = "a" * 200 + ".jpg"
    choose(page, {name: jpeg})
    page.get_by_role("button", name="Move the box").tap()
    stage = page.locator("#editor .stage")
    before = stage.bounding_box()
    choose(page, {"urgent.jpg": swollen})
    expect(page.locator(".name")).to_have_text(["urgent.jpg", name])
    assert stage.bounding_box() == before
    run = page.get_by_role("button", name="Run again")
    for part in (stage, run):
        expect(part).to_be_in_viewport(ratio=1)

    stage.tap(position={"x": before["width"] * 0.8, "y": before["width"] * 0.3})
    run.tap()
    expect(card_of(page, name)).to_contain_text("The box is not on the optic disc")
    expect(card_of(page, name)).to_be_in_viewport()
    row = table(page)[1]
    assert box_of(row).distance(Disc(705 * 0.8, 705 * 0.3, 0, 0)) < 5
    assert (row["label"], row["triage"], row["disc_source"]) == ("", "retake", "user")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_each_eye_of_a_file_is_shown_and_has_its_own_box(open_page, server, retina):
    pages = [Image.fromarray(pixels) for pixels in (drawn_eye("edema"), retina)]
    file = io.BytesIO()
    pages[0].save(file, "TIFF", save_all=True, append_images=pages[1:])
    page = open_page(server)
    choose(page, {"both.tif": file.getvalue()})
    card = card_of(page, "both.tif")
    expect(card).to_contain_text("picture 1 of 2")
    expect(card.locator(".others .badge")).to_have_text(["Routine"])
    press(card, "Move this box")
    expect(page.locator("#editor img")).to_have_js_property("naturalWidth", 705)
    for key in ["Shift+ArrowRight"] * 6 + ["Enter"]:
        page.keyboard.press(key)
    expect(card.locator(".others")).to_contain_text("The box is not on the optic disc")
    expect(card).to_have_attribute("data-tone", "urgent")


def test_an_oct_is_scrolled_and_one_b_scan_is_referred(open_page, server, jpeg, tmp_path):
    page = open_page(server)
    choose(page, {"a.jpg": jpeg})
    assign(page, "a.jpg", patient="7", eye="Left")
    card = card_of(page, "a.jpg")
    before = table(page)
    right = to_bytes(make_tomogram(make_volume(), ImageLaterality="R"))
    attach(card, "Add OCT file", uploads({"right.dcm": right}))
    expect(card.locator(".problem")).to_contain_text("the OCT volume the right eye")

    attach(card, "Add OCT folder", save_scans(tmp_path / "cube", make_volume(40)))
    expect(card.locator(".oct .number")).to_have_text("B-scan 21")
    card.get_by_role("slider", name="OCT B-scan").press("End")
    card.locator(".oct .mount").hover()
    page.mouse.wheel(0, -100)
    expect(card.locator(".oct .number")).to_have_text("B-scan 39")
    card.get_by_label("Put this B-scan in the referral").check()
    assert table(page) == before
    press(page, "Referral PDF")
    assert "cube, B-scan 39" in all_text(download(page, "Download PDF")[1])


def test_visits_of_one_eye_are_compared_in_order_of_date(open_page, server):
    visits = {"20270104": drawn_eye("edema"), "20260601": np.roll(drawn_eye("no_swelling"), 9, 0)}
    files = {
        f"<b>{day}": to_bytes(patient_photograph(pixels, StudyDate=day))
        for day, pixels in visits.items()
    }
    page = open_page(server)
    choose(page, files)
    press(page.get_by_role("region", name="Patient MRN-4711, 2027-01-04"), "Compare visits")
    dialog = page.locator("#follow-up")
    expect(dialog.get_by_text("Same eye. More swelling")).to_be_visible()
    expect(dialog.get_by_text("not been clinically validated")).to_be_visible()
    expect(dialog.get_by_role("button", name="Right eye")).to_be_disabled()
    expect(dialog.locator(".name")).to_contain_text(["<b>20260601", "<b>20270104"])
    expect(dialog.locator(".timeline circle")).to_have_count(2)
    dialog.get_by_role("checkbox").check()
    expect(dialog.locator(".later")).to_have_css("animation-name", "flicker")


def test_a_folder_gives_the_files_that_the_command_reads(
    open_page, server, jpeg, retina, encode, tmp_path
):
    folder = tmp_path / "=1+1"
    markup = '<img src=x onerror="alert(1)"> 홍.jpg'
    files = {"a/od.jpg": jpeg, "b/od.jpg": b"broken", markup: encode(retina * 0), "scan.log": jpeg}
    clutter = ["Thumbs.db", "._2.jpg", "notes.TXT", f"out/{RESULTS_MARKER}", "out/deep/a.jpg"]
    for name, content in (files | dict.fromkeys(clutter, b"x")).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    page = open_page(server)
    page.set_input_files("#folder", folder)
    expect(page.locator("#progress")).to_have_text("4 results, most urgent first")
    names = page.locator(".name").all_inner_texts()
    assert {tmp_path / name for name in names} == set(find_pictures(folder))
    expect(page.locator(".card .badge")).to_have_text(["Retake"] * 2 + ["Routine"] * 2)
    expect(page.locator("#passed")).to_contain_text("5 files passed over")
    assert [row["input"] for row in table(page)] == [f"'{name}" for name in names]


def test_a_zip_is_read_like_a_folder(open_page, server, jpeg, swollen, retina, encode):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("7/od.webp", encode(retina, "WEBP", lossless=True))
        archive.writestr("7/os.jpg", swollen)
        archive.writestr("notes.txt", "x")
    page = open_page(server)
    choose(page, {"export.zip": file.getvalue(), "cut.zip": file.getvalue()[:999]})
    names = ["export.zip/7/os.jpg", "cut.zip", "export.zip/7/od.webp"]
    expect(page.locator(".name")).to_have_text(names)
    assert [row["triage"] for row in table(page)] == ["urgent", "retake", "routine"]


def test_dropped_folders_are_read_and_files_of_one_name_told_apart(
    open_page, server, jpeg, tmp_path
):
    for name in ("visit/os/1.jpg", "a/od.jpg", "b/od.jpg"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_bytes(jpeg)
    page = open_page(server)
    files = [str(tmp_path / name) for name in ("visit", "a/od.jpg")]
    data = {"items": [], "files": files, "dragOperationsMask": 1}
    mouse = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        mouse.send("Input.dispatchDragEvent", {"type": step, "x": 300, "y": 600, "data": data})
    page.set_input_files("#files", tmp_path / "b/od.jpg")
    expect(page.locator("#progress")).to_have_text("3 results, most urgent first")
    names = sorted(row["input"] for row in table(page))
    assert names == ["od.jpg", "od.jpg (2)", "visit/os/1.jpg"]


def test_a_late_answer_lands_on_its_own_card_or_nowhere(open_page, server, jpeg, retina, encode):
    page = open_page(server)
    choose(page, {"od.jpg": jpeg})
    press(page, "Move the box")
    held = hold_answers(page)
    press(page, "Run again")
    expect(page.get_by_role("button", name="Referral PDF")).to_be_disabled()
    choose(page, {"od.jpg": encode(retina * 0)})  # another patient's, under the same name
    wait_for(page, lambda: len(held) == 2)
    held.pop().continue_()
    expect(page.locator(".headline")).to_have_text(["Cannot be graded", "Running again…"])
    held.pop().continue_()
    expect(page.locator(".headline")).to_have_text(["Cannot be graded", "No swelling"])

    choose(page, {"od.jpg": jpeg})
    wait_for(page, lambda: held)
    page.once("dialog", lambda question: question.accept())
    press(page, "Clear all")
    choose(page, {"od.jpg": b"broken"})
    wait_for(page, lambda: len(held) == 2)
    for route in held:
        route.continue_()
    expect(page.locator(".headline")).to_have_text(["Cannot be read"])
    assert [row["status"] for row in table(page)] == ["error"]


def test_files_dropped_while_the_server_is_down_are_kept_and_tried_again(
    open_page, server, jpeg, swollen
):
    page = open_page(server)
    page.route("**/page/*", lambda route: route.abort())
    choose(page, {"=a.jpg": jpeg, 'b "2".jpg': swollen})
    expect(page.locator(".headline")).to_have_text(["Not analysed"] * 2)
    expect(page.locator("#progress")).to_contain_text("0 of 2 files analysed")
    rows = table(page)
    assert [row["input"] for row in rows] == ["'=a.jpg", 'b "2".jpg']
    assert {(row["status"], row["triage"], row["label"]) for row in rows} == {
        ("error", "retake", "")
    }
    page.unroute("**/page/*")
    press(page, "Try all again")
    expect(page.locator(".card .badge")).to_have_text(["Urgent", "Routine"])
    expect(page.locator("#unanswered")).to_be_hidden()


def test_a_failed_request_loses_nothing_and_clears_nobody(open_page, server, predictor, jpeg):
    page = open_page(server)
    held = hold_answers(page)
    choose(page, {"a.jpg": jpeg})
    wait_for(page, lambda: held)
    held.pop().fulfill(status=503, headers={"Retry-After": "0.01"})
    wait_for(page, lambda: held)
    held.pop().continue_()
    press(page, "Move the box")
    page.keyboard.press("Shift+ArrowRight")
    page.keyboard.press("Enter")
    wait_for(page, lambda: held)
    held.pop().abort()
    expect(page.get_by_role("article")).to_contain_text("still the earlier result")
    assert box_of(table(page)[0]) == predictor.predict(jpeg).disc

    page.unroute("**/page/card")
    page.route("**/page/visit", lambda route: route.abort())
    assign(page, "a.jpg", patient="7", eye="Right")
    expect(page.locator(".visit")).to_contain_text("The eyes were not combined")
    expect(page.locator(".visit")).to_have_attribute("data-tone", "retake")


def test_results_are_not_lost_without_a_question(open_page, server, jpeg):
    page = open_page(server)
    choose(page, {"a.jpg": jpeg})
    expect(page.locator("#progress")).to_have_text("1 result")
    asked = []
    page.on("dialog", lambda question: (asked.append(question.type), question.dismiss()))
    press(page, "Clear all")
    page.get_by_role("link", name="API").click(no_wait_after=True)
    wait_for(page, lambda: len(asked) == 2)
    page.evaluate("setTimeout(() => location.reload())")
    wait_for(page, lambda: len(asked) == 3)
    assert asked == ["confirm", "beforeunload", "beforeunload"]
    assert len(table(page)) == 1


def test_the_token_is_asked_for_once_and_the_size_limit_is_named(open_page, serve, jpeg):
    page = open_page(serve(token="0123456789abcdef", limits=Limits(upload=1_000_000)))
    choose(page, {f"{number}.jpg": b"x" for number in range(11)} | {"large.jpg": bytes(3_000_000)})
    press(page.locator("#token"), "Cancel")
    expect(page.locator("#unanswered")).to_contain_text("12 files not analysed")
    expect(page.locator("#token")).to_be_hidden()

    press(page, "Try all again")
    page.get_by_label("Token", exact=True).fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_text("That token was not accepted")).to_be_visible()
    page.get_by_label("Token", exact=True).fill("0123456789abcdef")
    page.keyboard.press("Enter")
    expect(page.locator("#progress")).to_have_text("11 of 12 files analysed, most urgent first")
    expect(card_of(page, "large.jpg")).to_contain_text("limit of 1 MB")


def test_the_page_follows_the_systems_dark_mode(open_page, server):
    def brightness(scheme):
        page.emulate_media(color_scheme=scheme)
        return np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("L")).mean()

    page = open_page(server)
    assert brightness("dark") < 60
    assert brightness("light") > 200


def test_the_api_reference_works_offline(open_page, server):
    page = open_page(server)
    page.get_by_role("link", name="API").click()
    expect(page.get_by_role("heading", name="POST /v1/patients")).to_be_visible()
