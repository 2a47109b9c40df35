# SPDX-License-Identifier: GPL-2.0
"""Fixtures that show recordings in Chromium."""

import contextlib
from pathlib import Path

import pytest

from browser import Page
from serving import daemon
from support import run


@pytest.fixture(scope="module")
def browser():
    page = Page()
    with page.driver:
        yield page


@pytest.fixture
def page(browser):
    yield browser
    assert not browser.errors()


@contextlib.contextmanager
def replaying(page, path, fragment=""):
    with daemon(f"numachip serve -l 0 --replay {path}") as server:
        page.visit(server.ports[0], fragment)
        yield server


@pytest.fixture(params=["replayed", "as one file"])
def show(request, page):
    """Shows a file in both ways."""
    with contextlib.ExitStack() as stack:
        def show_file(path):
            if request.param == "replayed":
                stack.enter_context(replaying(page, path))
            else:
                run(f"numachip report --html page.html {path}")
                page.go(Path("page.html").absolute().as_uri())
            page.wait_for_text("#status", f"Replay of {path.name}")
            page.wait_for_text("#chips", "Chip")
        yield show_file
