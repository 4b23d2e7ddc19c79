"""Remake the README's pictures from the demo: .venv/bin/python scripts/screenshots.py"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

DOCS = Path(__file__).resolve().parent.parent / "docs"
# One font on every machine that has it, and none of the places that name the demo's temporary folder.
STYLE = "body { font-family: Inter, system-ui } footer, aside .facts > :nth-last-child(-n + 2) { display: none }"

with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
    command = [Path(sys.executable).with_name("watchfloor"), "demo", "--no-browser", "--port", "0"]
    with subprocess.Popen(command, env={"HOME": home}, stdout=subprocess.PIPE, text=True) as demo:
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), env={"HOME": home})
            page = browser.new_page(viewport={"width": 1200, "height": 772}, bypass_csp=True)
            page.goto(demo.stdout.readline().split()[3])
            page.locator(".card", has_text="Fix rounding").get_by_text("finished").wait_for()
            page.screenshot(path=DOCS / "floor.png", style=STYLE)
            page.click(".card >> text=Fix rounding in the cart")
            page.click("summary:has-text('cart.py')")
            page.wait_for_selector(".diff")
            page.add_style_tag(content=STYLE)
            page.evaluate("scrollTo(0, 0)")
            page.screenshot(path=DOCS / "timeline.png", full_page=True)
        finally:
            demo.terminate()
