"""The page in Firefox, and behind an HTTPS proxy."""

import shutil
import socket
import subprocess
import time
from types import SimpleNamespace

import pytest
from pdf_files import all_text
from playwright.sync_api import expect
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import WebDriverWait
from web_pages import choose, download, press

TOKEN = "0123456789abcdef"

# As docs/api.md gives it. Like most proxies, nginx replaces the Host header unless told not to.
NGINX = """
daemon off;
user root;  # ignored unless the tests run as root
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path temp; proxy_temp_path temp;
    fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate {certificate};
        ssl_certificate_key {key};
        location /oculi/ {{
            proxy_pass {url}/;
            proxy_http_version 1.1;
            proxy_request_buffering off;
            proxy_max_temp_file_size 0;
            client_max_body_size 256m;
        }}
    }}
}}
"""


def program(name):
    return shutil.which(name) or pytest.skip(f"needs {name} on PATH")


@pytest.fixture
def proxy(serve, certificate, tmp_path):
    nginx = program("nginx")
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    url = serve(token=TOKEN).url
    settings = NGINX.format(port=port, certificate=certificate[0], key=certificate[1], url=url)
    (tmp_path / "nginx.conf").write_text(settings)
    with subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            while not (tmp_path / "nginx.pid").exists():  # written once it listens
                assert process.poll() is None
                time.sleep(0.02)
            yield SimpleNamespace(url=f"https://127.0.0.1:{port}")
        finally:
            process.terminate()


def test_the_page_works_under_a_path_behind_an_https_proxy(open_page, proxy, swollen):
    page = open_page(proxy, path="/oculi/", ignore_https_errors=True)
    choose(page, {"a.jpg": swollen})
    page.get_by_label("Token", exact=True).fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.locator(".card .badge")).to_have_text("Urgent")
    press(page, "Referral PDF")
    assert "a.jpg" in all_text(download(page, "Download PDF")[1])


@pytest.fixture
def firefox(tmp_path, monkeypatch):
    monkeypatch.setenv("SE_OFFLINE", "true")
    program("firefox")
    options = webdriver.FirefoxOptions()
    options.add_argument("-headless")
    options.set_preference("network.dns.disabled", True)  # Firefox calls home otherwise
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(tmp_path / "saved"))
    options.set_preference("pdfjs.disabled", True)
    service = webdriver.FirefoxService(program("geckodriver"))
    with webdriver.Firefox(options, service) as driver:
        driver.set_window_size(1280, 1000)
        yield driver


def test_firefox_assigns_both_eyes_moves_a_box_and_saves_the_referral(
    firefox, server, jpeg, swollen, tmp_path
):
    def find(selector):
        return wait.until(lambda _: firefox.find_element(By.CSS_SELECTOR, selector))

    wait = WebDriverWait(firefox, 60, poll_frequency=0.05)
    firefox.get(server.url)
    for name, content, eye in (("a.jpg", jpeg, "OD"), ("b.jpg", swollen, "OS")):
        (tmp_path / name).write_bytes(content)
        find("#files").send_keys(str(tmp_path / name))
        find(f"[aria-label='{name}'] .assign").click()
        find("#assign [name=patient]").send_keys("007")
        find(f"#assign [value={eye}]").click()
        find("#assign .primary").click()
        find(f"[data-eye={eye}] [aria-label='{name}']")
    find(".visit[data-tone=urgent]")
    right, left = (find(f"[data-eye={eye}] .stage").rect for eye in ("OD", "OS"))
    assert right["y"] == left["y"]
    assert right["width"] == pytest.approx(right["height"], abs=1)
    assert right["width"] > 150

    find("[data-eye=OD] .move").click()
    find("#editor .box").send_keys(Keys.ARROW_DOWN, Keys.ENTER)
    find("[data-eye=OD] .automatic:not([hidden])")
    find(".visit > header .refer").click()
    find("#referral .primary").click()
    saved = tmp_path / "saved" / "007-referral.pdf"
    wait.until(lambda _: saved.exists() and b"%%EOF" in saved.read_bytes()[-32:])
    for words in ("a.jpg", "b.jpg", "placed by the user"):
        assert words in all_text(saved.read_bytes())
