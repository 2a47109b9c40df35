# SPDX-License-Identifier: GPL-2.0
"""Chromium on the dashboard."""

import contextlib
import os
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from serving import url
from support import wait_for

TIME_CHARTS = ("heat", "hits", "rates")
BAR_CHARTS = ("hits-by-chip", "requests", "probes")

WATCH_TASKS = """
window.longestTask = 0;
new PerformanceObserver((list) => {
  for (const { duration } of list.getEntries()) longestTask = Math.max(longestTask, duration);
}).observe({ type: "longtask", buffered: true });
"""


class Page:
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in ("headless disable-gpu disable-quic no-first-run disable-background-networking"
                     " disable-component-update disable-sync window-size=1400,1300").split():
            options.add_argument(f"--{flag}")
        if os.geteuid() == 0:
            options.add_argument("--no-sandbox")
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        self.driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")),
                                       options=options)
        self.command("Emulation.setTimezoneOverride", timezoneId="UTC")
        self.command("Page.addScriptToEvaluateOnNewDocument", source=WATCH_TASKS)

    def command(self, name, **parameters):
        return self.driver.execute_cdp_cmd(name, parameters)

    def script(self, text, *arguments):
        return self.driver.execute_script(text, *arguments)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def click(self, selector):
        """The driver's own scrolling would leave it under the page's header."""
        node = self.find(selector)
        self.script("arguments[0].scrollIntoView({ block: 'center' })", node)
        node.click()

    def copy(self, selector):
        """What a click on it puts on the clipboard."""
        self.script("addEventListener('copy', (event) =>"
                    " (window.copied = event.clipboardData.getData('text/plain')))")
        self.click(selector)
        return self.script("return copied")

    def open_details(self):
        self.script("for (const each of document.querySelectorAll('#findings details'))"
                    " each.open = true")

    def text(self, selector):
        """Empty for what is not on the screen."""
        return self.script("const node = document.querySelector(arguments[0]);"
                           "return node?.checkVisibility() ? node.innerText : ''", selector)

    def wait_for_text(self, selector, text, seconds=60):
        try:
            wait_for(lambda: text in self.text(selector), seconds)
        except AssertionError:
            raise AssertionError(f"{text!r} is not in {self.text(selector)!r}") from None

    def errors(self):
        """Those of scripts, and not a daemon's being away."""
        return [entry for entry in self.driver.get_log("browser") if entry["source"] != "network"]

    def go(self, address):
        self.driver.get("about:blank")
        self.driver.get(address)

    def visit(self, port, fragment=""):
        self.go(url(port) + fragment)
        self.wait_for_text("#chips", "Chip")

    def choose(self, selector, value):
        self.script("arguments[0].scrollIntoView({ block: 'center' })", self.find(selector))
        self.find(f"{selector} option[value='{value}']").click()

    def graph(self, section, expression):
        return self.script(f"const g = document.getElementById('{section}').graph;"
                           f"return {expression}")

    def plotted(self, section):
        """Each row has an x, and then a value for each line or bar."""
        return self.graph(section, "[...Array(g.numRows()).keys()].map((row) =>"
                                   " g.getLabels().map((_, column) => g.getValue(row, column)))")

    def bars(self, section):
        return [row[1:] for row in self.plotted(section)[1:-1]]

    def table(self):
        """By the text of each row's first cell, and then by the columns' titles."""
        titles, *rows = self.script("return [...document.querySelectorAll('#chips tr')].map("
                                    "(row) => [...row.cells].map((cell) => cell.textContent))")
        return {int(row[0]): dict(zip(titles, row)) for row in rows}

    def color(self, section, x, y):
        return self.graph(section, f"[...g.hidden_ctx_.getImageData(...g.toDomCoords({x}, {y})"
                                   ".map(Math.floor), 1, 1).data].slice(0, 3)")

    def place(self, section, x, y):
        """Scroll to the chart, and return where in the window those values are."""
        return self.graph(section, f"""(() => {{
            g.maindiv_.scrollIntoView({{ block: "center" }});
            const {{ left, top }} = g.maindiv_.getBoundingClientRect();
            const [x, y] = g.toDomCoords({x}, {y});
            return {{ x: left + x, y: top + y }};
        }})()""")

    def mouse(self, kind, place, is_down=False):
        self.command("Input.dispatchMouseEvent", type=f"mouse{kind}", clickCount=1,
                     button="left" if is_down or kind != "Moved" else "none", **place)

    def drag(self, section, start, end, y=0):
        first, last = self.place(section, start, y), self.place(section, end, y)
        self.mouse("Moved", first)
        self.mouse("Pressed", first)
        self.mouse("Moved", last, is_down=True)
        self.mouse("Released", last)

    def press(self, keys):
        webdriver.ActionChains(self.driver).send_keys(keys).perform()

    @contextlib.contextmanager
    def screen(self, width, height, is_phone=False):
        self.command("Emulation.setDeviceMetricsOverride", width=width, height=height,
                     deviceScaleFactor=1, mobile=is_phone)
        self.command("Emulation.setTouchEmulationEnabled", enabled=is_phone)
        try:
            yield
        finally:
            self.command("Emulation.setTouchEmulationEnabled", enabled=False)
            self.command("Emulation.clearDeviceMetricsOverride")
