"""What the explorer's tests do on a page."""

import subprocess
import sys
from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe

from tests.helpers import free_port


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def serious_faults(page):
    faults = Axe().run(page).response["violations"]
    return [fault for fault in faults if fault["impact"] in ("serious", "critical")]


def confirm(page, name):
    """Press a dialog's button, once axe has found no fault in the dialog."""
    button = page.get_by_role("dialog").get_by_role("button", name=name, exact=True)
    button.wait_for()
    assert serious_faults(page) == []
    button.click()


def follow(page, href):
    """Open an address of the page, and wait until it is drawn."""
    page.evaluate("href => { location.hash = href }", href)
    page.locator(f'#page[data-shown="{href}"]').wait_for()


@contextmanager
def ui(variables, port=None):
    """Run `affectgraph ui`, and give its address."""
    command = [sys.executable, "-m", "affectgraph", "ui", "--no-browser"]
    command.append(f"--port={port or free_port()}")
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()
