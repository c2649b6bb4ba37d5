"""Drives the console in Chromium, by what a person sees: words, labels and keys."""

import os
import shutil
import time

from selenium import webdriver
from selenium.common import exceptions
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from harness import ROOT

LAPTOP, PHONE = (1366, 860), (390, 800)
PATIENCE = 60
FLAGS = ("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--enable-precise-memory-info",
         "--js-flags=--expose-gc", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--lang=en-US",
         "--hide-scrollbars")
PASSING = (exceptions.StaleElementReferenceException, exceptions.ElementClickInterceptedException,
           exceptions.ElementNotInteractableException, exceptions.NoSuchElementException,
           exceptions.InvalidElementStateException, exceptions.JavascriptException)
# The first that is named so, within an open dialog or menu if there is one.
FIND = """
const [selector, name] = arguments;
const names = (each) => [each.ariaLabel, each.innerText, ...[...each.labels ?? []].map((label) => label.innerText)];
const within = document.querySelector(":popover-open") ?? document.querySelector("dialog[open]") ?? document;
return [...within.querySelectorAll(selector)].find(
    (each) => each.checkVisibility() && names(each).some((said) => said?.trim() === name));
"""


class Browser:
    def __init__(self, folder):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in (*FLAGS, f"--user-data-dir={folder / 'profile'}", *(["--no-sandbox"] if os.geteuid() == 0 else [])):
            options.add_argument(flag)
        self.downloads = folder / "downloads"
        options.add_experimental_option("prefs", {"download.default_directory": str(self.downloads)})
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        self.driver = webdriver.Chrome(options=options, service=Service(shutil.which("chromedriver")))
        self.driver.set_script_timeout(PATIENCE)
        self.origin = None
        self.reset()

    def reset(self):
        self.driver.get("about:blank")
        self.driver.execute_cdp_cmd("Network.clearBrowserCookies", {})
        if self.origin:
            self.driver.execute_cdp_cmd("Storage.clearDataForOrigin", {"origin": self.origin, "storageTypes": "all"})
        self.resize(LAPTOP)
        self.prefer("light")

    def resize(self, size):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                    {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False})

    def prefer(self, scheme):
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia",
                                    {"features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def until(self, condition, what="the condition"):
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                if result := condition():
                    return result
            except PASSING:
                pass
            assert time.monotonic() < deadline, f"{what} never came on {self.path()}:\n{self.text()}"
            time.sleep(0.02)

    def sign_in(self, cluster, env=None):
        link = cluster.out("console", env=env).strip()
        self.origin = link.split("/#")[0]
        self.driver.get("about:blank")
        self.driver.get(link)
        return self.sees("Workloads")

    def open(self, path):
        self.driver.get(self.origin + path)
        return self.settle()

    def settle(self):
        self.until(lambda: self.run("return document.querySelector('h1') && "
                                    "!document.querySelector('.skeleton, [aria-busy=true]')"), "the end of loading")
        return self

    def path(self):
        return self.run("return location.pathname + location.search")

    def text(self, selector="body"):
        return self.run("return [...document.querySelectorAll(arguments[0])].map((each) => each.innerText).join('\\n')",
                        selector)

    def sees(self, words, selector="body"):
        self.until(lambda: words in self.text(selector), repr(words))
        return self

    def misses(self, words, selector="body"):
        self.until(lambda: words not in self.text(selector), f"the end of {words!r}")
        return self

    def find(self, selector, name):
        return self.until(lambda: self.run(FIND, selector, name), repr(name))

    def act(self, selector, name, action):
        self.until(lambda: (found := self.run(FIND, selector, name)) and [action(found)], repr(name))
        return self

    def click(self, name):
        return self.act("a, button, input[type=checkbox]", name, lambda found: found.click())

    def fill(self, label, value):
        keys = (Keys.CONTROL, "a", Keys.NULL, Keys.DELETE, str(value))
        return self.act("input, textarea", label, lambda found: found.send_keys(*keys))

    def choose(self, label, value):
        return self.act("select", label, lambda found: Select(found).select_by_value(value))

    def value(self, label):
        return self.find("input, textarea, select", label).get_property("value")

    def remark(self, label):
        """What is said beside a field."""
        return self.driver.find_element("id", self.find("input, textarea, select", label)
                                        .get_attribute("aria-describedby")).text

    def press(self, *keys):
        self.driver.switch_to.active_element.send_keys(*keys)
        return self

    def confirm(self, name):
        self.click(name).until(lambda: not self.run("return document.querySelector('dialog[open]')"), "its closing")
        return self

    def menu(self, name):
        """Opens it, and gives its commands."""
        self.click(name)
        return self.until(lambda: self.text(":popover-open button")).splitlines()

    def task(self, other_than=None):
        """The id of the task whose page is open."""
        def shown():
            parts = self.path().split("/")
            return parts[1] == "tasks" and int(parts[2]) != other_than and int(parts[2])
        return self.until(shown, "a task's page")

    def obstacles(self):
        """What axe-core finds to be serious."""
        if not self.run("return 'axe' in window"):
            self.run((ROOT / "tools/console/node_modules/axe-core/axe.min.js").read_text())
        found = self.run("return axe.run({resultTypes: ['violations']}).then((result) => result.violations)")
        return [(each["id"], each["nodes"][0]["html"], each["nodes"][0]["failureSummary"]) for each in found
                if each["impact"] in ("serious", "critical")]

    def errors(self):
        """Exceptions, and what the content security policy has blocked. A refusal by the API is neither."""
        return [entry["message"] for entry in self.driver.get_log("browser")
                if entry["source"] != "network" or "/assets/" in entry["message"] and "404" in entry["message"]]

    def close(self):
        self.driver.quit()
