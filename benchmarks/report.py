"""The report's share of a run, and its size and opening time for 5,000 patients.

python benchmarks/report.py [share | large]
"""

import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

import omicweft as ow


def share(folder: Path) -> None:
    """Of the demo's run, in CPU time on one core."""
    data, start = ow.datasets.miniacc(), time.process_time()
    ow.run(data, "C1A.C1B", n_jobs=1, verbose=False)
    analysed = time.process_time()
    files = ow.report.write(data, folder / "report.html", figures=folder / "figures")
    report = time.process_time() - analysed
    whole = analysed - start + report
    print(f"{len(files) // 2} figures: {report:.2f} of {whole:.1f} s ({report / whole:.1%})")


def large(folder: Path) -> None:
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.add_argument("--headless")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(
        options, webdriver.ChromeService(shutil.which("chromedriver"))
    ) as browser:
        browser.implicitly_wait(30)
        browser.execute_cdp_cmd("Performance.enable", {"timeDomain": "threadTicks"})
        for task, question in {
            "classification": {},
            "regression": {},
            "survival": {"time": "time"},
        }.items():
            layers = dict.fromkeys(("rna", "protein", "methylation", "mirna"), 50)
            classes = {"n_classes": 5} if task == "classification" else {}
            data = ow.datasets.simulate(5000, layers, task=task, missing_layers=0.1, **classes)
            quick = {"learners": [("ridge", ow.learners.Ridge())], "folds": 2, "inner_folds": 2}
            ow.tl.ensemble(data, "outcome", verbose=False, **question, **quick)
            ow.tl.attribute(data)
            start = time.process_time()
            [page] = ow.report.write(data, folder / f"{task}.html")
            written, start = time.process_time() - start, time.perf_counter()
            browser.get(page.as_uri())
            browser.find_element("css selector", "body[data-ready]")
            opened, size = time.perf_counter() - start, page.stat().st_size / 1e6
            metrics = browser.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
            [busy] = [metric["value"] for metric in metrics if metric["name"] == "TaskDuration"]
            print(
                f"{task}: {size:.1f} MB, written in {written:.1f} s, opens in {opened:.2f} s "
                f"({busy:.2f} s of the page's CPU time)"
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or ("share", "large"):
            {"share": share, "large": large}[name](Path(scratch))
