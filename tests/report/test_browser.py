"""The page in headless Chromium."""

import json
import os
import shutil
from xml.etree import ElementTree

import analysed
import pandas as pd
import pytest
from analysed import LONG, SCRIPT
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

import omicweft as ow
from omicweft.report import _html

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
TEXT_OUTSIDE_FIGURES = """
return [...document.images].flatMap((image) => {
  const holder = document.body.appendChild(document.createElement("div"));
  holder.innerHTML = new TextDecoder().decode(bytes(image.src.split(",")[1]));
  const frame = holder.querySelector("svg").getBoundingClientRect();
  const outside = [...holder.querySelectorAll("text")].filter((text) => {
    const { left, right, top, bottom } = text.getBoundingClientRect();
    return left < frame.left || right > frame.right || top < frame.top || bottom > frame.bottom;
  });
  holder.remove();
  return outside.map((text) => `${image.alt}: ${text.textContent}`);
});
"""


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    driver = shutil.which("chromedriver")
    if not (chromium and driver):
        required = os.environ.get("OMICWEFT_REQUIRE_BROWSER")
        (pytest.fail if required else pytest.skip)("needs chromium and chromedriver on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in FLAGS + ("--no-sandbox",) * root:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as page:
        page.implicitly_wait(10)
        yield page


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    ow.report.write(analysed.full().copy(), path, key="teminet")
    return path.as_uri()


@pytest.fixture
def visit(browser, address):
    def load(width=1200, media="screen", at=address):
        resize(browser, width, media)
        browser.get_log("performance")
        browser.get(at)
        browser.find_element("css selector", "body[data-ready]")
        return browser

    return load


def resize(page, width, media):
    size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    page.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": media})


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
    assert len(each(page, "#features-table tbody tr", "1")) == 16
    assert len(each(page, "#scores-table tbody tr", "1")) > 15
    assert "of 64 rows" in each(page, "#patients-table output", "e.innerText")[0]


@pytest.mark.parametrize("task", ["classification", "regression", "survival"])
def test_nothing_is_cut_off_with_long_names(task, visit, tmp_path):
    data = analysed.long_named(task)
    [report] = ow.report.write(data, tmp_path / "report.html")
    page = visit(at=report.as_uri())
    assert "could not be drawn" not in page.page_source
    page.execute_script("document.querySelectorAll('details').forEach((e) => (e.open = true))")
    assert page.execute_script(TEXT_OUTSIDE_FIGURES) == []
    assert_fits(page)
    [patient] = ow.report.write_patients(data[:1].copy(), ow.get.model(data), tmp_path / "new")
    page.get(patient.as_uri())
    assert_fits(page)
    assert page.get_log("browser") == []


def assert_fits(page):
    for width, media in ((1200, "screen"), (390, "screen"), (A4_TEXT_WIDTH, "print")):
        resize(page, width, media)
        assert set(each(page, "html, .frame, .card", "e.scrollWidth - e.clientWidth")) == {0}
        assert max(each(page, "main *", "e.getBoundingClientRect().right")) <= width


def test_picking_a_patient_shows_their_reasons(visit):
    page, data = visit(), analysed.full()
    written = each(page, ".card", "e.innerText.split(/\\s+/)")
    for row in (6, 0):
        page.find_elements("css selector", "#patients-table td button")[row].click()
        page.find_element("xpath", f"//div[@class='card']/h3[.='{data.obs_names[row]}']")
    assert each(page, ".card", "e.innerText.split(/\\s+/)") == written
    page.find_element("css selector", "#patients-table input").send_keys("P063")
    page.find_element("xpath", "//div[@class='card']/h3[.='P063']")
    first = ow.get.explanation(data, "teminet", "P063").iloc[0]
    features = each(page, ".groups > :last-child .bar :first-child", "e.textContent")
    assert features[0].startswith(f"{first['feature']} ({first['layer']})")


def test_figures_and_tables_can_be_saved(visit, tmp_path):
    page, names = visit(), ["roc.svg", "roc.csv", "patients_table.csv"]
    folder = {"behavior": "allow", "downloadPath": str(tmp_path)}
    page.execute_cdp_cmd("Browser.setDownloadBehavior", folder)
    for name in names:
        page.find_element("css selector", f"[data-save='{name}']").click()
        WebDriverWait(page, 20, 0.05).until(lambda _, name=name: (tmp_path / name).exists())
    assert ElementTree.parse(tmp_path / "roc.svg").getroot().tag.endswith("svg")
    assert "sensitivity" in pd.read_csv(tmp_path / "roc.csv")
    saved = pd.read_csv(tmp_path / "patients_table.csv")
    expected = ow.get.predictions(analysed.full(), "teminet")
    assert list(saved[f"p_{SCRIPT}"]) == pytest.approx(list(expected[f"p_{SCRIPT}"]))


def test_rows_beyond_those_in_the_html_are_found(visit, tmp_path, monkeypatch):
    monkeypatch.setattr(_html, "ROWS_IN_HTML", 10)
    [report] = ow.report.write(analysed.noise().copy(), tmp_path / "report.html", key="teminet")
    page = visit(at=report.as_uri())
    page.find_element("css selector", "#patients-table input").send_keys("P039")
    assert each(page, "#patients-table td:first-child", "e.innerText") == ["P039"]
