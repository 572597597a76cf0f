import csv
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from commands import predict_records, run_oculi, without
from dicom_files import make_dicom, to_bytes
from pdf_files import all_text
from PIL import Image
from timm.models.resnet import BasicBlock, ResNet
from torch.nn import functional
from volume_files import (
    encode,
    make_fda,
    make_gamma,
    make_octa500,
    make_tomogram,
    make_volume,
    save_scans,
)

import oculi
from oculi.core.case import Case
from oculi.core.errors import UnreadableError
from oculi.datasets.manifest import write_manifest
from oculi.models.preprocessing import Preprocessing
from oculi.pipeline import pairing
from oculi.pipeline.request import Request
from oculi.reports.overlay import draw_overlay, encode_jpeg, shown_scan
from oculi.reports.results_folder import Outputs, ResultsFolder
from oculi.training.data.preparation import RowPreparer
from oculi.training.data.sources import Row, collect_rows
from oculi.training.data.store import Store
from oculi.training.export.calibration import ClassifierGraph
from oculi.training.export.model_folder import load_network
from oculi.training.recipe import DataSource
from oculi.training.run import train
from oculi.training.settings import resolve_recipe
from oculi.training.starting_network import starting_network
from oculi.training.tasks.losses import focal_loss
from oculi.training.tasks.paired import PairedTask, fit_to_data

RECIPES = Path(__file__).parents[2] / "recipes"
TINY = {
    "architecture": "mod-net",
    "options": {"blocks": [1], "width": 16},
    "preprocessing": {
        "size": 32,
        "volume": {"slices": 4, "depth": 28, "width": 44},
    },  # odd and even FFTs
    "schedule": {"epochs": 4, "samples_per_epoch": 640, "batch_size": 16, "learning_rate": 5e-3},
    "threshold": 0.6,
}


def draw(seed, *, spot, pocket):
    """A photograph and a volume, with marks at the top left and the right of the third B-scan."""
    rng = np.random.default_rng(seed)
    photograph = (rng.uniform(0.8, 1.2, (32, 32, 1)) * [150, 70, 30]).astype(np.uint8)
    volume = make_volume(4, 28, 44, seed=seed)
    x, y = rng.integers(4, 8, 2)
    if spot:
        photograph[y : y + 7, x : x + 7] = 250, 240, 120
    if pocket:
        volume[2, y + 12 : y + 20, x + 24 : x + 34] = 220
    return photograph, volume


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    """The label says whether exactly one input is marked, so neither alone tells it."""
    folder, cases = tmp_path_factory.mktemp("pairs"), []
    for number in range(120):
        spot, pocket = number % 2, number // 2 % 2
        photograph, volume = draw(number, spot=spot, pocket=pocket)
        Image.fromarray(photograph).save(folder / f"{number}.png")
        np.save(folder / f"{number}.npy", volume)
        split = "train" if number < 64 else "val" if number < 80 else "test"
        label = "one" if spot != pocket else "both_or_neither"
        cases.append(
            Case(
                folder / f"{number}.png", folder / f"{number}.npy", label, str(number), split=split
            )
        )
    write_manifest(cases, folder / "manifest.csv")
    return cases


@pytest.fixture(scope="module")
def model(cases, tmp_path_factory):
    recipe = resolve_recipe(None, TINY)
    return train(
        collect_rows(cases[0].image.parent, recipe), recipe, tmp_path_factory.mktemp("run")
    )


@pytest.fixture(scope="module")
def paired(model):
    return oculi.load(model.path)


def test_a_label_that_needs_both_inputs_is_learnt_and_neither_alone_tells_it(paired, cases):
    def accuracy(image, volume):
        records = [
            paired.predict(c.image if image else None, volume=c.volume if volume else None)
            for c in cases[80:]
        ]
        return np.mean(
            [record.label == case.label for record, case in zip(records, cases[80:], strict=True)]
        )

    assert accuracy(True, True) > 0.95
    assert accuracy(True, False) < 0.7 and accuracy(False, True) < 0.7


def test_the_exported_model_agrees_with_torch_on_the_sample_that_training_validates(
    model, paired, cases, tmp_path
):
    recipe = resolve_recipe(None, TINY).model_copy(
        update={"preprocessing": model.spec.preprocessing}
    )
    rows, store = collect_rows(cases[0].image.parent, recipe)[:4], Store(tmp_path)
    store.fill(RowPreparer(recipe).prepare(rows))
    task, graph = PairedTask(recipe, rows, store), ClassifierGraph(load_network(model), mirror=True)
    for index, row in enumerate(rows):
        sample = task.sample(index, np.random.default_rng(0), augment=False)
        logits = graph.answer(*(torch.from_numpy(sample[name])[None] for name in task.inputs))[0][0]
        expected = (logits / model.spec.calibration.temperature).softmax(0).tolist()
        record = paired.predict(row.case.image, volume=row.case.volume)
        assert list(record.probabilities.values()) == pytest.approx(expected, abs=1e-4)

    drawn = np.array(
        [task.sample(0, np.random.default_rng(n), augment=True)["present"] for n in range(200)]
    )
    assert drawn.any(1).all() and drawn.mean(0) == pytest.approx([0.85, 0.85], abs=0.08)


def test_the_marked_scan_is_the_one_that_mattered(paired):
    photograph, volume = draw(500, spot=False, pocket=True)
    scans = paired.examine(Request.typed(photograph, volume=volume)).scans
    assert scans.numbers == [1, 2, 3, 4] and scans.pictures.shape == (4, 28, 44)
    assert scans.importance[2] == 1 and max(np.delete(scans.importance, 2)) < 0.5


def test_the_heat_of_the_marked_input_is_on_its_mark(paired):
    def hottest(heat):
        return (np.array(np.unravel_index(heat.argmax(), heat.shape)) + 0.5) / heat.shape

    photograph, volume = draw(501, spot=True, pocket=False)
    assert (hottest(paired.examine(Request.typed(photograph, volume=volume)).heat) < 0.5).all()
    photograph, volume = draw(502, spot=False, pocket=True)
    assert (
        hottest(paired.examine(Request.typed(photograph, volume=volume)).scans.heat) > 0.5
    ).all()


def test_a_missing_modality_is_answered_for_review(paired, cases):
    case = cases[80]
    for record, reason in [
        (paired.predict(case.image), pairing.NO_VOLUME),
        (paired.predict(None, volume=case.volume), pairing.NO_IMAGE),
        (paired.predict(case.volume.read_bytes()), pairing.NO_IMAGE),
        (paired.predict(case.image, volume=np.load(case.volume)[0]), pairing.FEW_SCANS),
    ]:
        assert record.status == "review" and reason in record.reason


def test_the_files_own_photograph_stands_in_for_a_missing_one(paired):
    photograph, volume = draw(503, spot=True, pocket=True)
    alone = paired.predict(volume=make_fda(volume, photograph, eye=0))
    assert alone.probabilities == paired.predict(photograph, volume=volume).probabilities
    assert pairing.NO_IMAGE not in (alone.reason or "")


@pytest.mark.parametrize(
    ("image", "volume", "eye", "reason"),
    [
        (
            {"ImageLaterality": "R"},
            {"Laterality": "L"},
            None,
            "right eye, but the volume the left",
        ),
        ({}, {"ImageLaterality": "R"}, "OS", "left eye, but the volume the right"),
        ({"Laterality": "L"}, {}, "right", "right eye, but the photograph the left"),
        ({"PatientID": "Ann"}, {"PatientID": "Bob"}, None, "name different patients"),
        (
            {"PatientID": "Ann", "Laterality": "L"},
            {"PatientID": "Ann", "ImageLaterality": "L"},
            "OS",
            None,
        ),
    ],
)
def test_files_must_be_of_one_eye_of_one_patient(paired, image, volume, eye, reason):
    photograph, voxels = draw(504, spot=True, pocket=True)
    files = to_bytes(make_dicom(photograph, **image)), to_bytes(make_tomogram(voxels, **volume))
    record = paired.predict(files[0], volume=files[1], eye=eye)
    assert (record.status == "error") == bool(reason)
    assert (reason or "") in (record.reason or "") and "Ann" not in (record.reason or "")


def test_blank_or_swapped_inputs_get_no_label(paired):
    photograph, volume = draw(505, spot=True, pocket=True)
    assert paired.predict(photograph, volume=0 * volume).status == "ungradable"
    assert paired.predict(volume[0]).status == "ungradable"
    assert paired.predict(volume[0], volume=photograph).status == "error"
    assert paired.predict().status == "error"


def test_a_model_that_takes_no_volume_says_so(predictor, retina, cases):
    record = predictor.predict(retina, volume=make_volume())
    assert record.status == "review" and pairing.VOLUME_UNUSED in record.reason
    assert predictor.predict(volume=make_volume()).status == "error"
    assert (
        "takes no volume"
        in run_oculi("predict", cases[0].image, "--volume", cases[0].volume, status=2).stderr
    )


def test_the_command_takes_pairs_volumes_and_manifests_without_torch(
    model, paired, cases, tmp_path
):
    case, options = cases[81], ("--model", model.path)
    (record,) = predict_records(
        case.image, "--volume", case.volume, *options, before=without("torch")
    )
    assert record == paired.predict(case.image, volume=case.volume).to_dict()
    assert predict_records("--volume", case.volume, *options)[0]["input"] == str(case.volume)
    assert (
        "one image"
        in run_oculi("predict", tmp_path, "--volume", case.volume, *options, status=2).stderr
    )

    make_gamma(tmp_path / "gamma", [0, 1], sheet=None)
    assert [record["input"][-8:] for record in predict_records(tmp_path / "gamma", *options)] == [
        "0001.jpg",
        "0002.jpg",
    ]

    rows = [
        case,
        Case(volume=case.volume),
        Case(image=case.image),
        Case(case.image, tmp_path / "absent"),
    ]
    write_manifest(rows, tmp_path / "list.csv")
    records = predict_records(tmp_path / "list.csv", *options, "--out", tmp_path / "out", status=1)
    assert [record["status"] for record in records[1:]] == ["review", "review", "error"]
    with (tmp_path / "out/results.csv").open() as file:
        both, *single = (
            Image.open(tmp_path / "out" / row["overlay"]) for row in list(csv.DictReader(file))[:3]
        )
    assert both.height > max(overlay.height for overlay in single) + 200


def test_every_output_names_both_files_and_shows_one_b_scan(paired, cases, tmp_path):
    case = Case(cases[80].image, cases[80].volume, patient="007", eye="OD")
    with ResultsFolder.open(tmp_path, paired, Outputs(pdf=True)) as results:
        list(results.fill([case]))
    [pdf] = tmp_path.glob("referrals/*.pdf")
    referral = all_text(pdf.read_bytes())
    texts = [(tmp_path / name).read_text("utf-8") for name in ("results.csv", "report.html")]
    for text in (*texts, "".join(referral.split())):
        assert case.image.name in text and case.volume.name in text
    examination = paired.examine(case)
    [overlay] = tmp_path.glob("overlays/*.jpg")
    assert overlay.read_bytes() == encode_jpeg(draw_overlay(examination, paired.spec.policy))
    assert f"B-scan {examination.scans.numbers[shown_scan(examination.scans)]}" in referral


def test_a_scan_replaced_inside_its_folder_is_read_again(paired, cases, tmp_path):
    folder = save_scans(tmp_path / "scans", np.load(cases[80].volume))
    with ResultsFolder.open(tmp_path / "out", paired, Outputs()) as results:
        [before] = results.fill([Case(cases[80].image, folder)])
    Image.fromarray(np.load(cases[82].volume)[2]).save(folder / "3.png")
    with ResultsFolder.open(tmp_path / "out", paired, Outputs()) as results:
        [after] = results.fill([Case(cases[80].image, folder)])
    assert after.label != before.label


def read_pair(image, volume, preprocessing):
    return pairing.read_pair(Request.typed(image, volume=volume), preprocessing, {})


def test_a_model_of_volumes_projects_its_own_image_and_says_if_it_ignores_one():
    settings = Preprocessing(view="whole", size=32, volume={"slices": 4, "image": "projection"})
    photograph, volume = draw(0, spot=True, pocket=True)
    alone = read_pair(None, volume, settings)
    both = read_pair(photograph, volume, settings)
    np.testing.assert_array_equal(alone.square, both.square)
    assert (alone.doubts, both.doubts) == ([], [pairing.IMAGE_UNUSED])
    with pytest.raises(UnreadableError, match="needs a volume"):
        read_pair(photograph, None, settings)


def prepared(data, file, tmp_path):
    recipe = resolve_recipe(file, {"architecture": "mod-net"})
    rows = collect_rows(data, recipe)
    recipe, store = fit_to_data(recipe, rows), Store(tmp_path / "cache")
    rows = [row for row in rows if row.case.split != "test"]
    store.fill(RowPreparer(recipe).prepare(rows))
    return PairedTask(recipe, rows, store)


def test_gamma_trains_as_downloaded_with_a_case_at_full_size(tmp_path, retina):
    data, photograph = tmp_path / "data", np.asarray(Image.fromarray(retina).resize((2992, 2000)))
    volume = np.broadcast_to(make_volume(1, 992, 512), (256, 992, 512))
    make_gamma(data / "training", [0, 1, 2] * 3)
    make_gamma(
        data / "training", [0], first=10, sheet="more.xlsx", photograph=photograph, volume=volume
    )
    make_gamma(data / "testing", [0], first=101, sheet=None)
    recipe = resolve_recipe(
        None, {"architecture": "mod-net", "options": TINY["options"], "schedule": {"epochs": 1}}
    )
    model = train(collect_rows(data, recipe), recipe, tmp_path / "run")
    records = predict_records(data, "--model", model.path)
    assert len(records) == 11
    assert all(
        set(record["probabilities"]) == {"non", "early", "mid_advanced"} for record in records
    )


def test_the_gamma_recipe_reads_gamma(tmp_path):
    make_gamma(tmp_path / "data/training", [0, 1, 2] * 3)
    task = prepared(tmp_path / "data", RECIPES / "gamma.toml", tmp_path)
    assert set(task.classes) == {"non", "early", "mid_advanced"}
    assert task.recipe.preprocessing.volume.image == "photograph"
    assert task.sample(0, np.random.default_rng(0), augment=False)["present"].all()


@pytest.mark.parametrize(
    ("content", "image", "branches"),
    [
        (
            lambda volume: make_fda(volume, draw(0, spot=True, pocket=True)[0], eye=0),
            "fundus",
            "both",
        ),
        (lambda volume: to_bytes(make_tomogram(volume)), "projection", "both"),
        (lambda volume: encode(volume[0], "PNG"), "picture", "volume"),
    ],
)
def test_with_no_images_the_volumes_decide_what_stands_in(tmp_path, content, image, branches):
    (tmp_path / "scan").write_bytes(content(make_volume(5, 40, 300)))
    rows = [Row(Case(volume=tmp_path / "scan", split="train"), DataSource())]
    preprocessing = fit_to_data(
        resolve_recipe(None, {"architecture": "mod-net"}), rows
    ).preprocessing
    settings = preprocessing.volume
    pair = read_pair(None, tmp_path / "scan", preprocessing)
    assert (settings.image, settings.branches, settings.shape) == (
        image,
        branches,
        (len(pair.scans), 40, 128),
    )
    assert not pair.doubts and (pair.square is None) == (branches == "volume")


def test_the_octa500_recipe_keeps_the_papers_three_classes_and_6_mm_scans(tmp_path):
    make_octa500(tmp_path / "data", ["NORMAL", "AMD", "DR", "CNV"] * 3)
    make_octa500(tmp_path / "data", ["NORMAL", "AMD"], field="OCTA_3mm", first=10301)
    task = prepared(tmp_path / "data", RECIPES / "octa-500.toml", tmp_path)
    assert {row.case.label for row in task.rows} == {"NORMAL", "AMD", "DR"}
    assert {row.case.columns["field"] for row in task.rows} == {"6mm"}
    assert task.sample(0, np.random.default_rng(0), augment=True)["present"].all()


@pytest.mark.parametrize("name", ["fundus-oct", "glaucoma-volumes"])
def test_the_recipes_for_real_data_build(name):
    recipe = resolve_recipe(RECIPES / f"{name}.toml", {}).model_copy(update={"pretrained": False})
    with torch.device("meta"):
        network = starting_network(recipe, ["a", "b"])
    assert network.fusion and recipe.preprocessing.volume.image


def test_a_local_file_of_weights_is_used(tmp_path):
    donor = ResNet(BasicBlock, (1, 1, 1, 1))
    safetensors.torch.save_file(donor.state_dict(), tmp_path / "resnet.safetensors")
    options = {
        "architecture": "mod-net",
        "options": {"blocks": [1]},
        "weights": str(tmp_path / "resnet.safetensors"),
    }
    network = starting_network(resolve_recipe(None, options), ["a", "b"])
    assert (
        network.branches["volume"]
        .stages[0][0]
        .first.conv.weight.equal(donor.layer1[0].conv1.weight)
    )


@pytest.mark.parametrize(
    "branch",
    [
        "vgg11_bn",
        "test_resnet",
        "test_efficientnet",
        "swin_tiny_patch4_window7_224",
        "davit_tiny",
        "convnextv2_atto",
    ],
)
def test_the_papers_peers_can_be_the_branches_of_the_baseline(branch):
    recipe = resolve_recipe(None, {"architecture": "concatenation", "options": {"branch": branch}})
    with torch.device("meta"):
        network = starting_network(recipe, ["a", "b", "c"])
        diagnosis = network.diagnose(
            torch.zeros(2, 3, 128, 128), torch.zeros(2, 16, 96, 128), torch.ones(2, 2)
        )
    assert diagnosis.logits.shape == (2, 3) and diagnosis.maps.shape[:3] == (2, 2, 3)


def test_focal_loss_equals_equation_5_and_at_gamma_0_cross_entropy():
    logits, labels = torch.tensor([[0.7, 0.2, 0.1], [0.5, 0.25, 0.25]]).log(), torch.tensor([0, 2])
    expected = [-(0.3**3) * np.log(0.7), -(0.75**3) * np.log(0.25)]
    assert focal_loss(logits, labels, gamma=3).tolist() == pytest.approx(expected, rel=1e-5)
    assert focal_loss(logits, labels, gamma=0).equal(
        functional.cross_entropy(logits, labels, reduction="none")
    )
