"""Make the README's picture of the explorer, from the demo's history."""

import base64
import os
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

from affectgraph.cli.demo import HISTORY
from affectgraph.evaluation.scratch import scratch_memory

PICTURE = Path(__file__).parents[1] / "docs" / "explorer.png"
SIZE = {"width": 1020, "height": 760}


def shots(address: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport=SIZE, locale="en-GB")
        page.goto(address)
        page.get_by_role("link", name="Search").click()
        page.get_by_role("link", name="that painful bug session").click()
        page.locator(".hit").first.wait_for()
        taken = [page.screenshot()]
        page.emulate_media(color_scheme="dark")
        page.locator(".hit .quote").first.click()
        page.locator(".chat").wait_for()
        page.evaluate("scrollTo(0, 0)")
        taken.append(page.screenshot())
        both = browser.new_page(viewport=SIZE | {"width": 2 * SIZE["width"]})
        images = (
            f'<img src="data:image/png;base64,{base64.b64encode(t).decode()}">' for t in taken
        )
        both.set_content(f'<body style="margin: 0; display: flex">{"".join(images)}')
        both.screenshot(path=PICTURE)


def main() -> None:
    with scratch_memory("default", short_lived=True) as memory:
        memory.import_files(HISTORY)
        variables = os.environ | {"AFFECTGRAPH_HOME": str(memory.settings.home)}
        command = [sys.executable, "-m", "affectgraph", "ui", "--no-browser", "--port=0"]
        with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as server:
            try:
                shots(server.stdout.readline().strip())
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
