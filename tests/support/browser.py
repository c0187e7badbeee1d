"""Drives the flame graph page in headless Chromium, with a real pointer and real keys."""
import contextlib
import json
import os
import shutil
from pathlib import Path
from typing import Any, Iterator

from selenium.webdriver import ActionChains, Chrome, ChromeOptions, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

ROW_HEIGHT = 19
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND"]
AFTER_NEXT_PAINT = "requestAnimationFrame(() => setTimeout(arguments[0]))"


def installed(program: str) -> str:
    path = shutil.which(program)
    if not path:
        raise FileNotFoundError(f"{program} is not on PATH; install chromium and chromium-driver")
    return path


class Browser:
    def __init__(self, driver: Any) -> None:
        self.driver = driver

    def open(self, path: Path, width: int = 1280, height: int = 720, dark: bool = False,
             state: str = "") -> None:
        """`state` is what follows the # in the page's address."""
        scheme = {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [scheme]})
        self.resize(width, height)
        self.requests()
        self.complaints()
        if state:
            self.driver.get("about:blank")
        self.driver.get(path.as_uri() + (f"#{state}" if state else ""))
        self.settle()

    def state(self) -> str:
        return str(self.evaluate("location.hash.slice(1)"))

    def go(self, state: str) -> None:
        """As if the reader had edited the address."""
        self.driver.execute_async_script(
            "addEventListener('hashchange', () => arguments[1](), {once: true});"
            "location.hash = arguments[0]", state)

    def back(self) -> None:
        self.driver.back()
        self.settle()

    def resize(self, width: int, height: int) -> None:
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
        self.settle()

    def settle(self) -> None:
        self.driver.execute_async_script(AFTER_NEXT_PAINT)

    def evaluate(self, expression: str, *arguments: Any) -> Any:
        return self.driver.execute_script(f"return {expression}", *arguments)

    def texts(self, selector: str) -> list[str]:
        """What the reader sees in each such element, with single spaces between the words."""
        found = self.evaluate("[...document.querySelectorAll(arguments[0])]"
                              ".filter((e) => e.checkVisibility()).map((e) => e.innerText)",
                              selector)
        return [" ".join(text.split()) for text in found]

    def text(self, selector: str) -> str:
        return " ".join(self.texts(selector))

    def click(self, selector: str) -> None:
        self.driver.find_element(By.CSS_SELECTOR, selector).click()

    def press(self, *keys: str) -> None:
        ActionChains(self.driver).send_keys(*keys).perform()

    def press_with_shift(self, *keys: str) -> None:
        actions = ActionChains(self.driver).key_down(Keys.SHIFT)
        actions.send_keys(*keys).key_up(Keys.SHIFT).perform()

    def box_of(self, selector: str) -> dict[str, float]:
        return dict(self.evaluate("document.querySelector(arguments[0]).getBoundingClientRect()",
                                  selector))

    def place_of(self, depth: int, across: float) -> tuple[int, int]:
        """A point in the window: in that row of the graph, and that share of the way across."""
        canvas = self.box_of("#canvas")
        hangs = self.text("#view-bottom-up[aria-pressed=true]")
        inward = (depth + 0.5) * ROW_HEIGHT
        return (round(canvas["left"] + across * canvas["width"]),
                round(canvas["top"] + inward if hangs else canvas["bottom"] - inward))

    def pointing_at(self, place: tuple[int, int]) -> ActionChains:
        actions = ActionChains(self.driver, duration=0)
        actions.w3c_actions.pointer_action.move_to_location(*place)
        return actions

    def point_at(self, depth: int, across: float, click: bool = False) -> None:
        actions = self.pointing_at(self.place_of(depth, across))
        (actions.click() if click else actions).perform()

    def drag(self, start: tuple[int, int], end: tuple[int, int], shift: bool = False) -> None:
        if shift:
            ActionChains(self.driver).key_down(Keys.SHIFT).perform()
        self.pointing_at(start).click_and_hold().perform()
        self.pointing_at(end).release().perform()
        if shift:
            ActionChains(self.driver).key_up(Keys.SHIFT).perform()

    def pixel(self, canvas: str, place: tuple[int, int]) -> tuple[int, ...]:
        """The red, green, blue and opacity that a canvas has at a point in the window."""
        return tuple(self.evaluate(
            "((canvas, box = canvas.getBoundingClientRect()) => [...canvas.getContext('2d')"
            ".getImageData(arguments[0] - box.left, arguments[1] - box.top, 1, 1).data])"
            "(document.querySelector(arguments[2]))", *place, canvas))

    def colour_at(self, depth: int, across: float) -> tuple[int, ...]:
        return self.pixel("#canvas", self.place_of(depth, across))

    def requests(self) -> list[str]:
        """The addresses asked for since the last call."""
        events = [json.loads(entry["message"])["message"]
                  for entry in self.driver.get_log("performance")]
        return [event["params"]["request"]["url"] for event in events
                if event["method"] == "Network.requestWillBeSent"]

    def complaints(self) -> list[str]:
        """The script errors and policy violations since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")
                if entry["level"] == "SEVERE"]


@contextlib.contextmanager
def browser() -> Iterator[Browser]:
    options = ChromeOptions()
    options.binary_location = installed("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    for flag in FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(flag)
    with Chrome(service=Service(installed("chromedriver")), options=options) as driver:
        yield Browser(driver)
