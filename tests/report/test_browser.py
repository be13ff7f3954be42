"""The page in headless Chromium."""

import json
import os
import shutil

import analysed
import pytest
from analysed import LONG, SCRIPT

import omicweft as ow

FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)
A4_TEXT_WIDTH = 672


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    driver = shutil.which("chromedriver")
    if not (chromium and driver):
        required = os.environ.get("OMICWEFT_REQUIRE_BROWSER")
        (pytest.fail if required else pytest.skip)("needs chromium and chromedriver on the PATH")
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in FLAGS + ("--no-sandbox",) * root:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as own:
        own.implicitly_wait(10)
        yield own


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    ow.report.write(analysed.full().copy(), path, key="teminet")
    return path.as_uri()


@pytest.fixture
def visit(browser, address):
    def load(width=1200, media="screen", at=address):
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": media})
        browser.get_log("performance")
        browser.get(at)
        browser.find_element("css selector", "body[data-ready]")
        return browser

    return load


def each(page, selector, expression):
    """The JavaScript `expression` of each visible element `e`."""
    return page.execute_script(
        "return [...document.querySelectorAll(arguments[0])]"
        f".filter((e) => e.checkVisibility()).map((e) => {expression})",
        selector,
    )


def test_it_opens_offline_without_an_error(visit, address):
    page = visit()
    events = [json.loads(entry["message"])["message"] for entry in page.get_log("performance")]
    asked = {
        event["params"]["request"]["url"]
        for event in events
        if event["method"] == "Network.requestWillBeSent"
    }
    assert {url for url in asked if not url.startswith(("data:", "blob:"))} == {address}
    assert page.get_log("browser") == []
    assert set(each(page, "img", "e.naturalWidth > 0")) == {True}
    assert all(each(page, "nav a", "document.querySelector(e.hash) !== null"))


def test_a_name_stays_text(visit):
    page = visit()
    assert page.execute_script("return [window.ran, document.scripts.length]") == [None, 1]
    assert SCRIPT in each(page, "#features-table td:first-child", "e.innerText")
    assert SCRIPT in each(page, "#patients-table td:nth-child(3)", "e.innerText")


def test_search(visit):
    page = visit()
    box = page.find_element("css selector", "#patients-table input")
    box.send_keys("UNLABELLED p00")
    assert each(page, "#patients-table td:first-child", "e.innerText") == [
        f"P00{i}" for i in range(4)
    ]
    assert each(page, "#patients-table output", "e.value") == ["4 matching rows."]
    assert len(each(page, "#features-table tbody tr", "1")) == 10
    box.send_keys("\b" * 14)
    for _ in range(2):
        page.find_element("css selector", "#patients-table .more").click()
    assert len(each(page, "#patients-table tbody tr", "1")) == 64


@pytest.mark.parametrize("width", [320, 375, 720])
def test_nothing_scrolls_sideways_on_a_phone(visit, width):
    page = visit(width)
    assert LONG in each(page, "#features-table td", "e.textContent")
    assert each(page, "html", "e.scrollWidth - e.clientWidth") == [0]
    assert min(each(page, "img", "e.width")) > 260


def test_print_cuts_nothing_off(visit):
    page = visit(A4_TEXT_WIDTH, "print")
    assert each(page, "nav, input", "1") == []
    overflow = "Math.max(e.scrollWidth - e.clientWidth, e.scrollHeight - e.clientHeight)"
    assert set(each(page, ".frame", overflow)) == {0}
    assert max(each(page, "img, table", "e.getBoundingClientRect().right")) <= A4_TEXT_WIDTH
    assert min(each(page, "td", "parseFloat(getComputedStyle(e).fontSize)")) >= 11
    assert len(each(page, "#patients-table tbody tr", "1")) == 8
    assert "of 64 rows" in each(page, "#patients-table output", "e.innerText")[0]


def test_survival_with_covariates_on_a_phone_and_in_print(visit, tmp_path):
    ow.report.write(analysed.survival().copy(), tmp_path / "report.html", key="teminet")
    page = visit(320, at=(tmp_path / "report.html").as_uri())
    assert page.get_log("browser") == []
    assert set(each(page, "img", "e.naturalWidth > 0")) == {True}
    assert each(page, "html", "e.scrollWidth - e.clientWidth") == [0]
    assert SCRIPT in each(page, "#covariates-table td:first-child", "e.innerText")
    page = visit(A4_TEXT_WIDTH, "print", page.current_url)
    assert set(each(page, ".frame", "e.scrollWidth - e.clientWidth")) == {0}
