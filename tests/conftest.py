import os
import shutil
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
if "PYTEST_XDIST_WORKER" in os.environ:  # each core already has a worker, so torch gets one thread
    os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np
import pytest
from hypothesis import settings
from PIL import Image

import oculi
from oculi.example import PHOTOGRAPH

# Scripts, which are run and cannot be imported. Those in released/ need an earlier Oculi.
collect_ignore_glob = ["released/*", "pacs/orthanc_round_trip.py"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def predictor():
    return oculi.load()


@pytest.fixture(scope="session")
def retina():
    """The example photograph at half size: 705 px, with its disc near (112, 320)."""
    return np.asarray(Image.open(PHOTOGRAPH).resize((705, 705), Image.Resampling.LANCZOS))


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("OCULI_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not (folder / "kim").is_dir():
        pytest.skip("needs the research data sets: set OCULI_DATA to their folder")
    return folder


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])


collect_ignore = ["pacs/orthanc_round_trip.py"]  # a program that a test starts
