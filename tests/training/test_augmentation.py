import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from oculi.core.disc import Disc
from oculi.core.geometry import Square
from oculi.training.data.augmentation.framing import reframe
from oculi.training.data.augmentation.retouching import graft
from oculi.training.data.sampling import Draws


@given(seed=st.integers(0, 999), side=st.floats(150, 300))
def test_the_box_follows_the_disc_through_any_reframing(seed, side):
    pixels = cv2.ellipse(
        np.zeros((300, 300, 3), np.uint8), (170, 140), (20, 28), 0, 0, 360, (255,) * 3, -1
    )
    rng = np.random.default_rng(seed)
    square, disc = reframe(
        pixels,
        Disc(170.5, 140.5, 41, 57),
        Square(150, 150, side),
        128,
        rng,
        degrees=90,
        squeeze=1.5,
    )
    left, top, width, height = cv2.boundingRect((square[..., 0] > 127).astype(np.uint8))
    np.testing.assert_allclose((left + width / 2, top + height / 2), (disc.cx, disc.cy), atol=1)
    np.testing.assert_allclose((width, height), (disc.width, disc.height), atol=2)


def test_a_graft_takes_the_donors_pattern_and_the_hosts_colour(retina):
    donor, disc = retina[220:420, 12:212].copy(), Disc(100, 100, 80, 80)
    host = np.full_like(donor, (90, 120, 60))
    result = graft(host, disc, donor, disc, np.random.default_rng(0))
    assert np.array_equal(result[:10, :10], host[:10, :10])
    assert (
        np.corrcoef(result[70:130, 70:130, 1].ravel(), donor[70:130, 70:130, 1].ravel())[0, 1] > 0.9
    )
    assert result[70:130, 70:130, 1].mean() > result[70:130, 70:130, 0].mean()


@given(processes=st.integers(1, 4), epoch=st.integers(0, 5))
def test_processes_share_an_epochs_draws_without_overlap(processes, epoch):
    samplers = [Draws(24, rank=rank, processes=processes) for rank in range(processes)]
    for sampler in samplers:
        sampler.set_epoch(epoch)
    assert sorted(draw for sampler in samplers for draw in sampler) == list(
        range(24 * epoch, 24 * epoch + 24)
    )


def test_the_papers_reframing_mirrors_a_disc_and_never_turns_it_over():
    pixels = np.zeros((100, 100, 3), np.uint8)
    top_left = Disc(25, 25, 10, 10)
    rng = np.random.default_rng(0)
    options = {"degrees": 20, "squeeze": 1, "upright": True}
    discs = [
        reframe(pixels, top_left, Square(50, 50, 100), 32, rng, **options)[1] for _ in range(20)
    ]
    assert {disc.cx < 16 for disc in discs} == {True, False}
    assert all(disc.cy < 16 for disc in discs)
