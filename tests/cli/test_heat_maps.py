import numpy as np
from PIL import Image
from typer.testing import CliRunner

from oculi.cli.main import app
from oculi.example import PHOTOGRAPH
from oculi.models.folder import BUNDLED
from oculi.reports.heat_maps import plot_heat_maps
from oculi.reports.overlay import draw_heat


def test_each_models_column_shows_its_own_heat_and_answer(predictor, retina):
    graded, refused = predictor.examine_batch([retina, np.zeros((200, 200, 3), np.uint8)])
    figure = plot_heat_maps({"$first": [graded, refused], "second": [refused, refused]})
    plain, first, second, *lower = figure.axes
    crop = np.asarray(plain.images[0].get_array())
    np.testing.assert_array_equal(first.images[0].get_array(), draw_heat(crop, graded.heat))
    assert first.get_xlabel().startswith(graded.record.label)
    assert second.get_xlabel() == "ungradable" and not any(axes.images for axes in lower)


def test_the_command_writes_the_figure_and_keeps_it_when_an_input_is_mistyped(tmp_path):
    models = ["--model", "disc-edema", "--model", str(BUNDLED / "disc-edema")]

    def run(picture):
        return CliRunner().invoke(app, ["heat-maps", str(picture), *models, "--out", str(tmp_path)])

    assert run(PHOTOGRAPH).exit_code == 0
    assert "absent.jpg" in str(run(tmp_path / "absent.jpg").exception)
    with Image.open(tmp_path / "heat-maps.png") as figure:
        assert figure.width > 2 * figure.height
    assert (tmp_path / "heat-maps.pdf").read_bytes().startswith(b"%PDF")
