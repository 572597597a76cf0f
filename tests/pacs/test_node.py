import copy
import io
import shutil
from contextlib import closing
from pathlib import Path

import cv2
import highdicom
import numpy as np
import pydicom
import pytest
from dicom_files import as_jpeg_baseline, patient_photograph, to_bytes
from eyes import drawn_eye
from pacs.programs import pdf_text
from pacs.rig import ONE_SET, OVERLAY, PDF, SR, Pacs, call, queued_files, send, source_uid, wait_for
from pydicom import uid
from pynetdicom.sop_class import Verification

from oculi.core.errors import OculiError
from oculi.pacs import queue, receiver
from oculi.pacs.analysis import REUSED_UID
from oculi.pacs.export import result_files
from oculi.pacs.network import application_entity
from oculi.pacs.peers import Caller, Destination

BLACK = np.zeros((64, 64, 3), np.uint8)


@pytest.fixture
def process(tmp_path):
    """Send images, and wait until the queue is empty."""

    def process(port, *images):
        assert send(port, *images) == [0] * len(images)
        wait_for(lambda: not queued_files(tmp_path))

    return process


def changed(image, **tags):
    image = copy.deepcopy(image)
    image.update(tags)
    return image


def test_the_node_sends_the_objects_that_predict_writes(
    node, pacs, process, retina, predictor, tmp_path
):
    image = as_jpeg_baseline(patient_photograph(retina))
    with node(pacs) as port:
        process(port, image)
    path = tmp_path / "image.dcm"
    path.write_bytes(to_bytes(image))
    contents = result_files(path, predictor.examine(path), predictor).values()
    files = [pydicom.dcmread(io.BytesIO(content)) for content in contents]
    written, sent = (
        {result.SOPClassUID: result for result in results} for results in (files, pacs.results())
    )
    assert [sent[kind].SOPInstanceUID for kind in ONE_SET] == [
        written[kind].SOPInstanceUID for kind in ONE_SET
    ]
    assert sent[SR].ContentSequence == written[SR].ContentSequence
    assert sent[OVERLAY].PixelData == written[OVERLAY].PixelData


def test_negotiation_takes_every_class_and_the_callers_first_syntax(node, pacs):
    orders = [
        (uid.JPEGBaseline8Bit, uid.ExplicitVRLittleEndian),
        (uid.ImplicitVRLittleEndian, uid.JPEGBaseline8Bit),
    ]
    classes = [
        f"1.2.840.10008.5.1.4.1.1.{end}"
        for end in ("77.1.5.1", "77.1.5.2", "77.1.4", "7", "77.1.5.4")
    ]
    with node(pacs) as port:
        for order in [*orders, (uid.MPEG2MPML, uid.JPEG2000)]:
            contexts = [(sop_class, list(order)) for sop_class in (*classes, uid.CTImageStorage)]
            with call(port, [*contexts, (Verification, uid.ImplicitVRLittleEndian)]) as association:
                accepted = {
                    cx.abstract_syntax: cx.transfer_syntax[0]
                    for cx in association.accepted_contexts
                }
                assert association.send_c_echo().Status == 0
            assert accepted.pop(Verification)
            assert accepted == dict.fromkeys(classes, order[0] if order in orders else uid.JPEG2000)


def test_a_resent_image_makes_no_second_result_even_recoded_or_after_a_restart(node, pacs, process):
    image = patient_photograph(np.random.default_rng(0).integers(0, 256, BLACK.shape, np.uint8))
    recoded = [changed(image, StationName="ARCHIVE", PatientName="MÜLLER^ZOË^^") for _ in range(5)]
    for dataset, syntax in zip(
        recoded, [uid.RLELossless, uid.JPEGLSLossless, uid.JPEG2000Lossless], strict=False
    ):
        dataset.compress(syntax, generate_instance_uid=False)
    recoded[3].file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian
    recoded[4].file_meta.TransferSyntaxUID = uid.ExplicitVRBigEndian
    with node(pacs) as port:
        process(port, image, image)
    with node(pacs) as port:
        process(port, image, *recoded)
    assert len(pacs.deliveries) == 3


def test_another_picture_patient_or_eye_under_a_reused_uid_gets_its_own_result(
    node, pacs, process, retina
):
    first = patient_photograph(retina)
    other_picture = changed(first, PixelData=bytes(len(first.PixelData)))
    with node(pacs) as port:
        process(port, first)
        process(port, other_picture)
        process(port, changed(first, PatientID="OTHER"))
        process(port, changed(first, ImageLaterality="R"))
    overlays = [result for result in pacs.results() if result.SOPClassUID == OVERLAY]
    assert [
        (o.PatientID, o.ImageLaterality, "Cannot be graded" in o.ImageComments) for o in overlays
    ] == [
        ("MRN-4711", "L", False),
        ("MRN-4711", "L", True),
        ("OTHER", "L", False),
        ("MRN-4711", "R", False),
    ]
    assert [REUSED_UID in overlay.ImageComments for overlay in overlays] == [
        False,
        True,
        True,
        True,
    ]
    assert len({result.SOPInstanceUID for result in pacs.results()}) == 12


def test_our_overlay_is_not_analysed_even_if_its_uid_or_its_maker_was_replaced(node, pacs, process):
    with node(pacs) as port:
        process(port, patient_photograph(BLACK))
        (overlay,) = [result for result in pacs.results() if result.SOPClassUID == OVERLAY]
        process(
            port,
            overlay,
            changed(overlay, SOPInstanceUID=uid.generate_uid()),
            changed(overlay, Manufacturer=""),
        )
    assert len(pacs.deliveries) == 3


def test_unreadable_images_are_answered_and_a_mended_one_is_read_afresh(node, pacs, process):
    sound = patient_photograph(BLACK)
    damaged = changed(sound, PixelData=b"\0" * 100)
    volume = patient_photograph(
        np.stack([BLACK] * 4), SOPClassUID=uid.OphthalmicTomographyImageStorage
    )
    with node(pacs) as port:
        for image in (damaged, damaged, volume, sound):
            process(port, image)
    headlines = [
        result.ImageComments.splitlines()[0]
        for result in pacs.results()
        if result.SOPClassUID == OVERLAY
    ]
    assert headlines == ["Cannot be read", "Cannot be read", "Cannot be graded"]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_what_cannot_be_filed_or_stored_is_not_acknowledged(
    node, pacs, process, monkeypatch, tmp_path
):
    image = patient_photograph(BLACK, SOPInstanceUID="../../escape")
    with node(pacs) as port:
        assert send(port, changed(image, StudyInstanceUID="")) == [0xC000]
        with monkeypatch.context() as patch:
            patch.setattr(queue, "ROOM_FOR_IMAGES", 10**18)
            assert send(port, image) == [0xA700]
            patch.setattr(receiver, "MAX_BYTES", 100_000)
            assert send(port, patient_photograph(np.zeros((1200, 1200, 3), np.uint8))) == [None]
        assert not queued_files(tmp_path)
        process(port, image)
    assert pacs.sets() == {"../../escape": ONE_SET}


def test_an_image_stays_on_disk_until_the_pacs_is_back(node, pacs, tmp_path, caplog):
    image = patient_photograph(BLACK)
    pacs.go_down()
    with node(pacs) as port:
        assert send(port, image) == [0]
        wait_for(lambda: "does not answer" in caplog.text)
        (kept,) = tmp_path.glob("images/*")
        assert pydicom.dcmread(kept) == image
        pacs.come_up()
        wait_for(lambda: not queued_files(tmp_path))
    assert pacs.sets() == {image.SOPInstanceUID: ONE_SET}


@pytest.mark.parametrize(
    "refuse", [lambda event: 0xC000, lambda event: event.assoc.abort()], ids=["status", "abort"]
)
def test_a_refused_object_holds_up_no_other_and_is_not_given_up(node, pacs, tmp_path, refuse):
    unlucky, lucky = patient_photograph(BLACK), patient_photograph(BLACK)

    def reply(event):
        is_unlucky = (
            event.dataset.SOPClassUID == PDF and source_uid(event.dataset) == unlucky.SOPInstanceUID
        )
        return refuse(event) if is_unlucky else 0xB000

    pacs.reply = reply
    with node(pacs) as port:
        assert send(port, unlucky, lucky) == [0, 0]
        wait_for(lambda: len(pacs.results()) == 5 and len(queued_files(tmp_path)) == 2)
        assert pacs.sets()[lucky.SOPInstanceUID] == ONE_SET
        pacs.reply = lambda event: 0
        wait_for(lambda: not queued_files(tmp_path))
    assert list(pacs.sets().values()) == [ONE_SET, ONE_SET]


def test_an_old_pacs_gets_what_it_takes_and_skip_clears_the_rest(node, tmp_path, caplog):
    with closing(Pacs(classes=[PDF, OVERLAY], syntax=uid.ImplicitVRLittleEndian).come_up()) as pacs:
        with node(pacs) as port:
            assert send(port, patient_photograph(BLACK)) == [0]
            wait_for(lambda: "--skip sr" in caplog.text)
        assert len(queued_files(tmp_path)) == 2
        with node(pacs, skipped={"sr"}):
            wait_for(lambda: not queued_files(tmp_path))
    assert [(result.SOPClassUID, result.PatientName) for result in pacs.results()] == [
        (PDF, "Müller^Zoë"),
        (OVERLAY, "Müller^Zoë"),
    ]


def test_a_caller_needs_both_its_title_and_its_address(node, pacs):
    callers = [Caller.parse("CAMERA@127.0.0.1"), Caller.parse("ELSEWHERE@127.0.0.2")]
    with node(pacs, callers=callers) as port:
        for title in ("STRANGER", "ELSEWHERE", "CAMERA"):
            with call(
                port, [(Verification, uid.ImplicitVRLittleEndian)], title=title
            ) as association:
                assert association.is_established == (title == "CAMERA")


def test_a_node_does_not_take_another_nodes_results_for_an_archive(node, pacs):
    other = application_entity("OCULI")
    other.add_requested_context(OVERLAY)
    with node(pacs) as port:
        assert not other.associate("127.0.0.1", port).is_established


@pytest.mark.parametrize("is_swollen_first", [True, False])
def test_a_swollen_disc_with_a_flat_one_is_filed_as_urgent(
    node, pacs, process, retina, predictor, is_swollen_first
):
    eyes = [drawn_eye("edema"), cv2.resize(retina, (512, 512), interpolation=cv2.INTER_AREA)]
    page = np.vstack(eyes if is_swollen_first else eyes[::-1])
    with node(pacs) as port:
        process(port, as_jpeg_baseline(patient_photograph(page, ImageLaterality="B")))
    results = {result.SOPClassUID: result for result in pacs.results()}
    report = highdicom.sr.ComprehensiveSR.from_dataset(results[SR])
    groups = report.content.get_planar_roi_measurement_groups()
    assert [group.finding_type.value for group in groups] == ["edema", "no_swelling"]
    assert [group.roi.value[0, 1] < 512 for group in groups] == [
        is_swollen_first,
        not is_swollen_first,
    ]
    assert "urgent" in [item.value.value for item in groups[0].get_qualitative_evaluations()]
    assert [group.finding_sites[0].laterality for group in groups] == [None, None]
    for text in (results[OVERLAY].ImageComments, pdf_text(results[PDF])):
        assert predictor.spec.policy.advice.urgent in text
        assert "2 eyes" in text
    assert all(result.SeriesDescription.endswith("urgent") for result in results.values())
    assert results[OVERLAY].ImageLaterality == "B"


def test_waiting_results_go_to_another_address_only_after_a_move(node, pacs, tmp_path, caplog):
    image = patient_photograph(BLACK)
    with closing(Pacs()) as first:
        with node(first) as port:
            assert send(port, image) == [0]
            wait_for(lambda: "does not answer" in caplog.text)
        with pytest.raises(OculiError, match=f"belongs to the PACS {first.address}"), node(pacs):
            wait_for(lambda: not queued_files(tmp_path))
        assert (pacs.deliveries, len(queued_files(tmp_path))) == ([], 4)
        with node(pacs, moved_from=Destination.parse(first.address)):
            wait_for(lambda: not queued_files(tmp_path))
    assert pacs.sets() == {image.SOPInstanceUID: ONE_SET}


def test_a_queue_of_the_first_release_opens_whole_and_is_then_bound(node, pacs, process, tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "released" / "queue.zip", tmp_path)
    for path in list((tmp_path / "queue").iterdir()):
        path.rename(tmp_path / path.name)
    waiting = [pydicom.dcmread(path) for path in tmp_path.glob("results/*")]
    with node(pacs) as port:
        process(port, *map(pydicom.dcmread, tmp_path.glob("sent/*")))
    assert pacs.sets(lambda result: result.PatientID) == {"ANSWERED": ONE_SET, "WAITING": ONE_SET}
    assert [result in pacs.results() for result in waiting] == [True] * 3
    assert [path.read_bytes() for path in tmp_path.glob("failed/*")] == [b"rotten"]
    with closing(Pacs()) as other, pytest.raises(OculiError, match="belongs"), node(other):
        pass


def test_an_image_whose_tags_name_both_sides_is_filed_with_no_grade_and_no_eye(
    node, pacs, process, retina
):
    with node(pacs) as port:
        process(port, patient_photograph(retina, ImageLaterality="L", Laterality="R"))
    results = {result.SOPClassUID: result for result in pacs.results()}
    assert results[SR].SeriesDescription == "Oculi findings, eye not stated (unverified): retake"
    assert "the left eye, but" in results[OVERLAY].ImageComments
    assert "Müller, Zoë" in pdf_text(results[PDF])
    assert "%" not in pdf_text(results[PDF]).partition("The model and its limits")[0]


def test_a_cameras_large_jpeg_is_answered_once(node, pacs, process):
    noise = np.random.default_rng(0).integers(0, 256, (1200, 1200, 3), np.uint8)
    image = as_jpeg_baseline(patient_photograph(noise))
    assert len(image.PixelData) > 1.5e6  # so large a value is read only when it is asked for
    with node(pacs) as port:
        process(port, image, image)
    assert pacs.sets() == {image.SOPInstanceUID: ONE_SET}
