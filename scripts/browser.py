"""ComfyUI's page in headless Chromium."""

import contextlib
import shutil
from collections.abc import Iterator

from playwright.sync_api import Page, sync_playwright

READY = "() => !!(window.app?.extensionManager && window.LiteGraph?.registered_node_types?.ToolLoop_LLM)"
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextlib.contextmanager
def page_of(url: str, path: str = "/", *, vue_nodes: bool = False, **more_settings: str) -> Iterator[Page]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 1600, "height": 900}, locale="en-US")
        page.set_default_timeout(45_000)
        settings = {
            "Comfy.TutorialCompleted": True,
            "Comfy.Minimap.Visible": False,
            "Comfy.Graph.CanvasInfo": False,
            "LiteGraph.Canvas.MinFontSizeForLOD": 0,
            "Comfy.VueNodes.Enabled": vue_nodes,
            "Comfy.Locale": "en",
            "Comfy.ColorPalette": "dark",
        } | {f"Comfy.{name}": value for name, value in more_settings.items()}
        page.request.post(f"{url}/settings", data=settings)
        page.goto(url + path)
        wait_until_ready(page)
        yield page


def wait_until_ready(page: Page) -> None:
    page.wait_for_function(READY)
    page.wait_for_function("() => !!app.extensionManager.workflow.activeWorkflow")
