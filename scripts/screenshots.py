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
CARD_TITLE = "h3:has-text('Fix rounding')"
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
    page.locator(f".card:has({CARD_TITLE})").get_by_text("finished").wait_for()
    page.screenshot(path=DOCS / "floor.png", style=STYLE)


def picture_outcome(page: Page) -> None:
    """That agent's session, as it opens."""
    page.click(f".card {CARD_TITLE} a")
    page.wait_for_selector("#commits")
    picture_whole_page(page, "outcome.png")


def picture_changes(page: Page) -> None:
    """Its changes, with the one to the cart left open."""
    page.click(".views >> text=Changes")
    for name in ("CHANGELOG.md", "money.py"):
        page.click(f".file > summary:has-text('{name}')")
    picture_whole_page(page, "changes.png")


def picture_timeline(page: Page) -> None:
    """Its transcript, with the first edit opened."""
    page.click(".views >> text=Transcript")
    page.click("summary:has-text('cart.py')")
    page.wait_for_selector(".diff")
    picture_whole_page(page, "timeline.png")


def picture_whole_page(page: Page, name: str) -> None:
    page.wait_for_selector("#stream:not(.unknown)")
    page.add_style_tag(content=STYLE)
    page.mouse.move(0, 0)
    page.evaluate("scrollTo(0, 0)")
    page.screenshot(path=DOCS / name, full_page=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright, running_demo(home) as url:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), env={"HOME": home})
        # The pages' content policy would refuse STYLE.
        page = browser.new_page(viewport={"width": 1200, "height": 830}, bypass_csp=True)
        page.goto(url)
        picture_floor(page)
        picture_outcome(page)
        picture_changes(page)
        picture_timeline(page)


if __name__ == "__main__":
    main()
