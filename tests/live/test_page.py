"""The HTML page, in headless Chromium."""

import time

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select

from agents import running_agent
from harness import bpfprof, build, wait_until

STACKS = """main;parse;lex 30
main;parse;parse;lex 10
main;render;lex 20
main;render;write_[k] 25
[incomplete: no unwind information];</script><img src=x onerror=alert(1)> 15
"""


class Page:
    def __init__(self, driver):
        self.driver = driver

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def open(self, url):
        self.driver.get("about:blank")
        self.driver.get(url)
        self.expect("#facts", " of ")

    def expect(self, selector, text):
        script = "return document.querySelector(arguments[0])?.innerText ?? ''"
        wait_until(
            lambda: text in " ".join(self.driver.execute_script(script, selector).split()),
            f"{text!r} in {selector}",
            10,
        )

    def at(self, selector, share, y):
        element = self.find(selector)
        return webdriver.ActionChains(self.driver).move_to_element_with_offset(
            element, int((share - 0.5) * element.size["width"]), y - element.size["height"] // 2
        )

    def drag_over(self, start, end):
        first, last = self.driver.execute_script("return timeline.shown")
        pixels = int((end - start) / (last - first) * self.find("#timeline").size["width"])
        drag = self.at("#timeline", (start - first) / (last - first), 40).click_and_hold()
        drag.move_by_offset(pixels, 0).release().perform()

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()


@pytest.fixture(scope="module")
def driver():
    options = webdriver.ChromeOptions()
    for flag in (
        "--headless=new",
        "--no-sandbox",
        "--window-size=1400,800",
        "--no-proxy-server",
        "--disable-dev-shm-usage",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ):
        options.add_argument(flag)
    with webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options) as browser:
        yield browser


@pytest.fixture
def page(driver, tmp_path):
    bpfprof("report", "-o", tmp_path / "page.html", "-", input=STACKS)
    opened = Page(driver)
    opened.open(f"file://{tmp_path}/page.html")
    yield opened
    assert not [entry for entry in driver.get_log("browser") if entry["level"] == "SEVERE"]


def test_zoom_is_kept_in_the_url(page):
    page.at("#flame", 0.1, 50).click().perform()
    page.expect("#status", "render · 45 · 45.0%")
    page.open(page.driver.current_url)
    page.at("#flame", 0.1, 70).perform()
    page.expect("#tip", "write 25 · 25.0% · kernel")
    page.press(Keys.ESCAPE)
    page.expect("#status", "Click to zoom")


def test_search_counts_each_sample_once(page):
    page.press("/", "parse|lex")
    page.expect("#matched", "60.0% matched")
    page.press("[")
    page.expect("#matched", "0.0% matched")


def test_keyboard_inversion_and_theme(page):
    page.press("i", "f", Keys.DOWN)
    page.expect("#status", "lex · 60")
    page.press(Keys.DOWN, Keys.RIGHT, Keys.ENTER)
    page.expect("#status", "render · 20")
    light = page.find("body").value_of_css_property("background-color")
    page.press("t")
    assert page.find("body").value_of_css_property("background-color") != light


def test_table_with_callers_and_callees(page):
    page.expect("#table tr", "60.0% 60.0% lex")
    page.find("#columns th:nth-child(2) button").click()
    page.expect("#table tr", "85.0% main")
    page.find("#table tr:nth-child(4)").click()
    page.expect("#neighbours", "parse Callers 40.0% main 10.0% parse Callees 40.0% lex 10.0% parse")


def test_names_stay_text(page):
    page.expect("#table", "</script><img src=x onerror=alert(1)>")
    assert not page.driver.find_elements("css selector", "img")


def test_filter_by_process(page, recording):
    recording.run(
        "-o",
        "out.html",
        "--",
        "sh",
        "-c",
        f"{build('shapes.c')} 200 split; {build('lives.c')} name other",
    )
    page.open(f"file://{recording.folder}/out.html")
    for process, function in ("other", "named_work"), ("shapes", "burn"):
        Select(page.find("select[name=process]")).select_by_value(process)
        page.expect("#table tr", function)


def test_differential_page(page, tmp_path):
    (tmp_path / "a").write_text("main;steady 1000\nmain;grew 1000\n")
    (tmp_path / "b").write_text("main;steady 1010\nmain;grew 1500\n")
    bpfprof("diff", "--normalize=none", "-o", "d.html", "a", "b", cwd=tmp_path)
    page.open(f"file://{tmp_path}/d.html")
    page.expect("#table", "+25.0% +25.0% grew ~+0.5% ~+0.5% steady")


def test_agent_s_page_picks_and_compares_ranges(page, tmp_path):
    with running_agent(tmp_path, "-F", 499, "--interval=300ms", "--dir=store") as agent:
        program, times = build("shapes.c"), []
        for shape in "split", "leaves":
            times.append(time.time())
            agent.run(program, 1600, shape)
        agent.await_intervals(2)
        page.open(agent.url + "/")
        page.drag_over(times[0] + 0.4, times[0] + 1.2)
        page.expect("#table tr", "burn")
        page.find("#compare").click()
        page.drag_over(times[1] + 0.4, times[1] + 1.2)
        page.expect("#range", "against")
        page.expect("#table tr:has(.less)", "burn")
        page.expect("#table tr:has(.more)", "tiny_leaf")
