import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from browser import CHROMIUM, new_tab

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")

A4_WITHIN_MARGINS = 703  # pixels
# Text that leaves the page or its own cell.
CUT = """[...document.querySelectorAll("td, th, p, dd, dt, figcaption, h2, .legend span")]
  .filter(x => x.getBoundingClientRect().right > innerWidth || x.scrollWidth > x.clientWidth + 1)
  .map(x => x.textContent)"""
# Figures that have no heading in sight.
UNNAMED = """[...document.querySelectorAll("td")].filter(x => x.checkVisibility()
  && !x.closest("table").tHead.checkVisibility()
  && getComputedStyle(x, "::before").content != JSON.stringify(x.dataset.heading)).length"""
SMALLEST_POINTS = """Math.min(...[...document.querySelectorAll("main *")]
  .filter(x => !x.children.length && x.textContent.trim())
  .map(x => 0.75 * parseFloat(getComputedStyle(x).fontSize) * (x.getScreenCTM?.().a ?? 1)))"""
WITHOUT_COLOUR = """[...document.querySelectorAll(".chart:has(polyline)")[0].querySelectorAll("g")]
  .map(x => getComputedStyle(x.querySelector("polyline")).strokeDasharray
    + x.querySelector(".chosen").getAttribute("d"))"""


@pytest.fixture(scope="module")
def asked():
    return []


@pytest.fixture(scope="module")
def tab(full_report, asked, tmp_path_factory):
    # The page's policy would hide a failure to escape.
    page, policies = re.subn('<meta http-equiv="Content-Sec[^>]*>', "", full_report.page)
    assert policies == 1

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(page.encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        with new_tab(tmp_path_factory.mktemp("profile")) as opened:
            opened.open(f"http://127.0.0.1:{server.server_port}/")
            yield opened
        server.shutdown()


def test_the_page_stands_alone_and_keeps_text_as_text(tab, asked, full_report):
    assert asked == ["/"] and tab.value('performance.getEntriesByType("resource").length') == 0
    assert not tab.value('window.ran || document.querySelectorAll("script, img, b").length')
    cells = tab.value('[...document.querySelectorAll("td")].map(x => x.textContent)')
    assert {full_report.markup, full_report.tex} <= set(cells)


def test_uyghur_runs_right_to_left_though_it_begins_with_a_latin_word(tab, full_report):
    directions = tab.value("""Object.fromEntries([...document.querySelectorAll(".sentence")]
      .map(x => [x.textContent, getComputedStyle(x).direction]))""")
    assert (directions[full_report.markup], directions[full_report.uyghur]) == ("ltr", "rtl")


@pytest.mark.parametrize(
    ("width", "media"),
    [(360, "screen"), (768, "screen"), (1060, "screen"), (A4_WITHIN_MARGINS, "print")],
)
def test_nothing_is_cut_and_every_figure_has_its_heading(tab, width, media):
    tab.show(width, media)
    assert tab.value("document.documentElement.scrollWidth") == width
    assert tab.value(CUT) == [] and tab.value(UNNAMED) == 0


def test_a_printed_page_is_readable_in_grey(tab):
    tab.show(A4_WITHIN_MARGINS, "print")
    assert tab.value(SMALLEST_POINTS) >= 7
    assert len(set(tab.value(WITHOUT_COLOUR))) == 8
