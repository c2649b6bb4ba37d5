"""The console, in headless Chromium."""

import contextlib
import statistics
import sys
from collections.abc import Iterator
from typing import Any

from benchmarks.clusters import Cluster, support
from benchmarks.history import Fortnight


@contextlib.contextmanager
def console(cluster: Cluster) -> Iterator[Any]:
    """Chromium, signed in, with its cache off."""
    browser = support("browser").Browser(cluster.folder)
    try:
        browser.driver.execute_cdp_cmd("Network.enable", {})
        browser.driver.execute_cdp_cmd("Network.setCacheDisabled", {"cacheDisabled": True})
        browser.origin = (link := cluster.call("console")).split("/#")[0]
        browser.driver.get(link)
        yield browser.sees("Workloads")
    finally:
        browser.close()


def console_size(cluster: Cluster) -> float:
    """KiB that a first visit transfers, on the heaviest page"""
    task = cluster.call("submit", "--", "sleep", "600")
    sizes = {}
    with console(cluster) as browser:
        for path in ("/", "/new", f"/tasks/{task}/terminal"):
            sizes[path] = browser.open(path).run(
                "return performance.getEntries().reduce((sum, each) => sum + (each.transferSize ?? 0), 0) / 1024")
    print({path: round(size) for path, size in sizes.items()}, file=sys.stderr)
    return float(max(sizes.values()))


def console_list(history: Fortnight) -> float:
    """ms from navigation until the list's rows are drawn, among 100,000 tasks; the worst of 5 of each of 3 views"""
    with console(history) as browser:
        browser.driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": """
            window.drawn = new Promise((done) => new MutationObserver(() => {
                if (document.querySelector("tbody tr"))
                    requestAnimationFrame(() => setTimeout(() => done(performance.now())));
            }).observe(document, {childList: true, subtree: true}))"""})
        return float(max(browser.open(f"/?scope=all{view}").run("return drawn")
                         for view in ("", "&name=sft&sort=name", "&status=Failed&label=sweep=3") for _ in range(5)))


def scrolled_log(cluster: Cluster) -> tuple[list[float], float]:
    """The ms between frames and the most MiB of JavaScript heap, while 1,000,000 coloured lines are scrolled."""
    line = "\033[32mINFO\033[0m step %.0f loss=0.5213 lr=3.0e-04 grad_norm=1.042 tokens/s=48211 elapsed=0:12:44"
    task = cluster.call("submit", "--", "seq", "-f", line, "1000000")
    cluster.call("wait", task)
    with console(cluster) as browser:
        browser.open(f"/tasks/{task}/logs?whole=true").sees("1,000,000 lines", ".foot")
        gaps, heap = browser.run("""return (async () => {
            const log = document.querySelector(".log"), gaps = [];
            let heap = 0, before = await new Promise(requestAnimationFrame);
            for (let frame = 0; frame < 600; ++frame) {
                // A wheel, and then the scroll bar dragged from end to end.
                log.scrollTop -= frame < 300 ? 120 : log.scrollHeight / 300;
                const now = await new Promise(requestAnimationFrame);
                gaps.push(now - before);
                before = now;
                heap = Math.max(heap, performance.memory.usedJSHeapSize);
            }
            return [gaps, heap / 2 ** 20];
        })()""")
    return gaps, heap


def log_scroll(cluster: Cluster) -> float:
    """ms between frames while a log of 1,000,000 lines is scrolled; 95th percentile"""
    return statistics.quantiles(scrolled_log(cluster)[0], n=20)[-1]


def log_heap(cluster: Cluster) -> float:
    """MiB of JavaScript heap meanwhile, at most"""
    return scrolled_log(cluster)[1]
