"""Drives the viewer's page in headless Chromium."""

import os
import shutil
from contextlib import contextmanager

import pytest

WINDOW = {"width": 900, "height": 560}
PATIENCE_MS = 240_000
"""The first route compiles the planner."""
FLAGS = [
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def chromium():
    stop = pytest.fail if os.environ.get("NAVSIM_REQUIRE_BROWSER") else pytest.skip
    found = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if found is None:
        stop("no chromium on PATH; install it, as with `apt-get install chromium`")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        stop("playwright is not installed; install the 'dev' extra")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=found, args=FLAGS) as browser,
    ):
        yield browser


@contextmanager
def visiting(browser, url, window=WINDOW):
    """The loaded page. Leaving the block checks for console errors and outside requests."""
    faults, own = [], url.partition("#")[0]
    with browser.new_context(viewport=window) as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("console", lambda m: faults.append(m.text) if m.type == "error" else None)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda r: None if r.url.startswith(own) else faults.append(r.url))
        page.goto(url)
        page.locator(
            "body[data-ready], #message:not(:empty):not(:has-text('Loading'))"
        ).first.wait_for()
        assert page.locator("body[data-ready]").count(), (page.inner_text("#message"), faults)
        yield page
        assert faults == []


def drawn(page):
    """Waits until what has been asked for so far is on the canvas."""
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def wait_for_text(page, selector, text):
    page.locator(selector, has_text=text).first.wait_for()


def scrub(page, time_s):
    page.fill("#time", f"{time_s:g}")
    wait_for_text(page, "#clock", f"{time_s:.2f} /")
    drawn(page)


def pin_position(page, name):
    page.locator(f"#{name} span").wait_for()
    drawn(page)
    box = page.locator(f"#{name}").bounding_box()
    return box["x"], box["y"]


def choose_by_name(page, name):
    page.fill("#search", name)
    page.press("#search", "Enter")
    page.locator("#charts figure").first.wait_for()


def reading(page, title):
    """The first line's value at a chart's cursor."""
    text = page.locator("figure", has_text=title).locator("output").first.inner_text()
    return float(text.split()[-1].replace(",", ""))
