"""index.html in a real browser."""
import shutil

import pytest

from reports import OUT, record, report
from support import case, steady


@pytest.fixture
def browser(tmp_path):
    webdriver = pytest.importorskip("selenium.webdriver")
    if not shutil.which("chromedriver"):
        pytest.skip("chromedriver is not installed")
    options = webdriver.ChromeOptions()
    # Chromium's sandbox does not start as root, as in a container.
    for flag in ("--headless", "--no-sandbox", "--disable-dev-shm-usage",
                 "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
                 "--window-size=1280,900", f"--user-data-dir={tmp_path / 'profile'}"):
        options.add_argument(flag)
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with webdriver.Chrome(service=service, options=options) as driver:
        yield driver


def test_the_page_stands_alone_filters_and_opens_charts(browser, tmp_path):
    hostile = "<img src=x onerror=document.title=1>"
    base = [case(name, steady(1000)) for name in ("sobel/plain", "sobel/tiled", "life/a", hostile)]
    record([base, base])
    report(base, [base[0], case("sobel/tiled", steady(1100)), *base[2:]], status=1)
    alone = (OUT / "index.html").rename(tmp_path / "alone.html")
    shutil.rmtree(OUT)
    browser.get(alone.as_uri())

    def find(selector):
        return [each for each in browser.find_elements("css selector", selector)
                if each.is_displayed()]

    def names():
        return [each.text for each in find(".name")]

    assert names() == ["sobel/tiled", hostile, "life/a", "sobel/plain"]
    assert browser.title == "kernelgate report"
    [box] = find("#filter")
    box.send_keys("SOBEL/*\n")
    assert names() == ["sobel/tiled", "sobel/plain"] and find("#shown")[0].text == "2 of 4 shown"
    [same] = [option for option in find("option") if option.text == "same"]
    same.click()
    assert names() == ["sobel/plain"] and not find(".case img")

    find(".case summary")[0].click()
    width = "return arguments[0].decode().then(() => arguments[0].naturalWidth)"
    assert [browser.execute_script(width, image) for image in find(".case img")] == [860, 860]
    box.send_keys("zzz")
    assert names() == []
