"""A crew's day with the visit page, in headless Firefox."""

import base64
import shutil

import pytest

from etd.field.outcomes import read_outcomes
from tests.integration.field_office import etd, make_office, pdf_pages, plan, read_list

marionette = pytest.importorskip("marionette_driver.marionette")
Wait = pytest.importorskip("marionette_driver").Wait


@pytest.fixture
def firefox(tmp_path):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("firefox is not on PATH")
    preferences = {
        "browser.download.dir": str(tmp_path),
        "browser.download.folderList": 2,
        "network.dns.disabled": True,
    }
    client = marionette.Marionette(
        bin=program,
        headless=True,
        prefs=preferences,
        app_args=["--offline"],
        gecko_log=str(tmp_path / "firefox.log"),
    )
    try:
        client.start_session()
        client.timeout.implicit = 30
        yield client
    finally:
        profile = client.instance.profile
        client.cleanup()
        profile.cleanup()


def test_a_crew_filters_prints_records_and_downloads(firefox, tmp_path):
    def find(selector):
        return firefox.find_element("css selector", selector)

    plan(make_office(tmp_path), tmp_path / "week", "--random-share", 0)
    visits = read_list(tmp_path / "week/visits.csv")
    wanted = visits["meter_id"][visits["address"].str.endswith("Street 4")].tolist()
    firefox.navigate((tmp_path / "week/index.html").as_uri())
    find("#search").send_keys("mill street 4")
    firefox.refresh()
    assert [link.text for link in firefox.find_elements("css selector", "#visits a")] == wanted

    pdf = firefox._send_message("WebDriver:Print", {}, key="value")  # the driver has no method
    pages = pdf_pages(base64.b64decode(pdf))
    assert len(pages) == 1 + len(wanted)
    assert all(name in text for name, text in zip(wanted, pages[1:], strict=True))

    find("#visits a").click()
    find("[value=theft]").click()
    find("[name=recovered_kwh]").send_keys("1800")
    firefox.refresh()
    assert find("[value=theft]").is_selected()
    assert find(".history path.recorded").rect["height"] > 20
    find("nav .download").click()
    (findings,) = Wait(firefox, 30).until(
        lambda _: [path for path in tmp_path.glob("findings*.csv") if path.stat().st_size]
    )
    etd("outcomes", findings, "--store", tmp_path / "store.json")
    (found,) = read_outcomes(tmp_path / "store.json").to_dict("records")
    assert (found["meter_id"], found["recovered_kwh"]) == (wanted[0], 1800)
