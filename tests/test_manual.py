"""The site that `make docs` builds."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The build fails on a broken link, a page that `nav` lacks, or a name that is gone."""
    folder = tmp_path_factory.mktemp("site")
    command = [sys.executable, "-m", "mkdocs", "build", "--site-dir", folder]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stderr
    return folder


def test_the_manual_is_read_and_searched_from_disk_and_fetches_nothing(site, browser):
    page = browser.new_page(viewport={"width": 1400, "height": 900})
    fetched = []
    page.route("http*://**", lambda route: (fetched.append(route.request.url), route.abort()))

    page.goto((site / "index.html").as_uri())
    page.get_by_role("link", name="Python API").first.click()
    page.wait_for_url("**/reference.html")
    assert "Measure models on labelled data" in page.inner_text("article")
    assert ">>> load().spec.classes" in page.inner_text("article")

    page.locator(".md-search__input").press_sequentially("drusen")
    page.locator(".md-search-result__link[href*='glossary.html']").first.wait_for()
    assert fetched == []
    page.close()
