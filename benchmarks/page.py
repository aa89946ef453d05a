"""A loop as people run it: from the page, in Chromium, with the Trace panel open."""

from collections.abc import Iterator

from playwright.sync_api import Page

from scripts.browser import page_of
from scripts.scripted import ScriptedServer, scripted_server

from .canvas import looping
from .rig import Row, host, print_table

RUN = """async (prompt) => {
  await app.loadApiJson(prompt, "benchmark");
  app.extensionManager.sidebarTab.activeSidebarTabId = "toolloop-trace";
  await new Promise((resolve) => setTimeout(resolve, 2000));
  const stalls = [0];
  const watch = new PerformanceObserver((list) => stalls.push(...list.getEntries().map((e) => e.duration)));
  watch.observe({ type: "longtask" });
  const ended = new Promise((resolve) => app.api.addEventListener("execution_success", resolve));
  const started = performance.now();
  await app.queuePrompt(0, 1);
  await ended;
  const took = performance.now() - started;
  watch.disconnect();
  return [took, Math.max(...stalls)];
}"""


def runs(page: Page, server: ScriptedServer) -> Iterator[Row]:
    for kind in ("Canvas loop", "Agent"):
        for steps in (20, 200):
            took, stall = page.evaluate(RUN, looping(server, steps, kind)[0].prompt)
            result = f"{took / steps:.0f} ms a step, and the page stalls for {stall:.0f} ms at most"
            yield f"{kind}, {steps} steps", result, "smooth"


if __name__ == "__main__":
    with host() as comfy, scripted_server() as server, page_of(comfy.url) as page:
        print_table(runs(page, server))
