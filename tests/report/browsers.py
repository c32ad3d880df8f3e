"""Debian's Chromium and Firefox behind the few calls that the tests need, with their networking off."""

import base64
import os
import shutil
import subprocess
import time
from contextlib import contextmanager

import pytest
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette
from playwright.sync_api import sync_playwright

CHROMIUM_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
FIREFOX_SETTINGS = {
    "marionette.port": 0,
    "network.dns.disabled": "true",
    "network.captive-portal-service.enabled": "false",
    "network.connectivity-service.enabled": "false",
    "datareporting.healthreport.uploadEnabled": "false",
    "datareporting.policy.dataSubmissionEnabled": "false",
    "toolkit.telemetry.enabled": "false",
    "app.normandy.enabled": "false",
    "ui.systemUsesDarkTheme": 1,
}


def program(name):
    path = shutil.which(name)
    if not path:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{name} is not on PATH")
    return path


class Chromium:
    """Light unless asked. A console message, a script's error, a dialog or a request counts as trouble."""

    def __init__(self, browser):
        self.browser, self.trouble = browser, []

    def open(self, file, width=1200, **options):
        for context in self.browser.contexts:
            context.close()
        self.tab = self.browser.new_page(viewport={"width": width, "height": 800}, **options)
        for event in ("console", "pageerror", "dialog"):
            self.tab.on(event, lambda what: self.trouble.append(what))
        self.tab.on("request", lambda request: request.url == file.as_uri() or self.trouble.append(request))
        self.tab.goto(file.as_uri())

    def value(self, expression):
        return self.tab.evaluate(expression)

    def load(self, script):
        self.tab.evaluate(script)

    def press(self, selector, key):
        self.tab.press(selector, key)

    def point(self, selector, click):
        (self.tab.click if click else self.tab.hover)(selector)

    def pdf(self):
        return self.tab.pdf(format="A4")


class Firefox:
    """Always dark, and never narrower than about 500 pixels."""

    trouble = ()

    def __init__(self, client):
        self.client = client

    def open(self, file, width=1200):
        self.client.set_window_rect(width=width, height=900)
        self.client.navigate(file.as_uri())

    def value(self, expression):
        return self.client.execute_script(f"return {expression}", sandbox=None)

    def load(self, script):
        self.client.execute_script(script, sandbox=None)

    def press(self, selector, key):
        self.client.execute_script("document.querySelector(arguments[0]).focus()", [selector])
        code = {"End": Keys.END, "ArrowRight": Keys.ARROW_RIGHT}[key]
        self.client.actions.sequence("key", "keyboard").send_keys(code).perform()

    def point(self, selector, click):
        mouse = self.client.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(0, 0, origin=self.client.find_element("css selector", selector))
        (mouse.click() if click else mouse).perform()

    def pdf(self):
        a4 = {"page": {"width": 21.0, "height": 29.7}}
        return base64.b64decode(self.client._send_message("WebDriver:Print", a4, key="value"))


@contextmanager
def chromium():
    path = program("chromium")
    with sync_playwright() as playwright:
        yield Chromium(playwright.chromium.launch(executable_path=path, args=CHROMIUM_OFFLINE))


@contextmanager
def firefox(profile):
    """Playwright drives only its own build of Firefox, so this goes through Marionette."""
    command = [program("firefox-esr"), "--headless", "--marionette", "--no-remote", "--profile", profile]
    settings = (f'user_pref("{name}", {value});\n' for name, value in FIREFOX_SETTINGS.items())
    (profile / "user.js").write_text("".join(settings))
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env={**os.environ, "HOME": str(profile)}, **quiet) as process:
        try:
            port, deadline = profile / "MarionetteActivePort", time.monotonic() + 120
            while not (port.exists() and port.read_text()):
                assert process.poll() is None and time.monotonic() < deadline, "Firefox did not start"
                time.sleep(0.1)
            client = Marionette("127.0.0.1", int(port.read_text()))
            client.start_session()
            client.timeout.script = 120
            yield Firefox(client)
            client.delete_session()
        finally:
            process.terminate()
