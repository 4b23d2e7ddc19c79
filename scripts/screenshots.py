"""Remake the README's pictures from the demo: .venv/bin/python scripts/screenshots.py"""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

DOCS = Path(__file__).resolve().parent.parent / "docs"
STYLE = """
/* One font on every machine that has it. */
body { font-family: Inter, system-ui }
/* The footer and the last fact, "Read from", name the demo's temporary folder. */
footer, aside .facts > :nth-last-child(-n + 2) { display: none }
"""


@contextmanager
def running_demo(home: str) -> Iterator[str]:
    """Run the demo on a free port, and give its address."""
    command = [Path(sys.executable).with_name("watchfloor"), "demo", "--no-browser", "--port", "0"]
    with subprocess.Popen(command, env={"HOME": home}, stdout=subprocess.PIPE, text=True) as demo:
        try:
            first_line = demo.stdout.readline()
            yield next(word for word in first_line.split() if word.startswith("http://"))
        finally:
            demo.terminate()


def picture_floor(page: Page) -> None:
    """The Floor, once the demo's first agent has finished its turn."""
    page.locator(".card", has_text="Fix rounding").get_by_text("finished").wait_for()
    page.screenshot(path=DOCS / "floor.png", style=STYLE)


def picture_timeline(page: Page) -> None:
    """That agent's session, with an edit opened."""
    page.click(".card >> text=Fix rounding in the cart")
    page.click("summary:has-text('cart.py')")
    page.wait_for_selector(".diff")
    page.add_style_tag(content=STYLE)
    page.evaluate("scrollTo(0, 0)")
    page.screenshot(path=DOCS / "timeline.png", full_page=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright, running_demo(home) as url:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), env={"HOME": home})
        # The pages' content policy would refuse STYLE.
        page = browser.new_page(viewport={"width": 1200, "height": 772}, bypass_csp=True)
        page.goto(url)
        picture_floor(page)
        picture_timeline(page)


if __name__ == "__main__":
    main()
