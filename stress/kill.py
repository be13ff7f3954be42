"""Kill `omicweft run` at random moments, and fill its disk once: nothing may be lost.

python stress/kill.py [--kills N] [--seed S] [--jobs N]

Each time, the folder starts with another job's results. After the fault it must hold those, or
only whole files of the new job; after running again, what an unbroken run writes.
"""

import argparse
import os
import re
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import numpy as np

import omicweft as ow
from omicweft import storage

JOB = ["--target", "outcome", "--model", "ensemble", "--model", "ridge", "--backend", "python"]
JOB += ["--folds", "2", "--set", "inner_folds=2", "--stability", "1", "--overwrite"]


def start(data, out, jobs, *more, **options):
    """Returns once the run has read its data and holds the folder."""
    command = [sys.executable, "-um", "omicweft", "run", data, *JOB, "--jobs", str(jobs), *more]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    run = subprocess.Popen([*command, "--out", out], start_new_session=True, **pipes, **options)
    run.stdout.readline()
    return run


def finish(run):
    output = run.stdout.read()
    if run.wait():
        sys.exit(output)
    return output


def results(folder):
    """Each file's content, less what differs between equal runs, such as dates."""
    readers = {
        ".h5mu": lambda file: ow.get.predictions(ow.read(file)).to_csv(),
        ".omicweft": lambda file: [np.asarray(a).tobytes() for a in storage.read(file).values()],
    }
    return {f.name: readers.get(f.suffix, Path.read_bytes)(f) for f in folder.glob("[!.]*.*")}


def kill_after(seconds):
    def fault(*job):
        run = start(*job)
        time.sleep(seconds)
        with suppress(ProcessLookupError):
            os.killpg(run.pid, signal.SIGKILL)
        run.communicate()

    return fault


def fill_disk(data, out, jobs):
    """Leave too little room for the results or, without a small disk, cap each file."""
    most, filler = (out / "results.h5mu").stat().st_size // 2, out.parent / "filler"
    if out.parent.is_mount():
        filler.write_bytes(bytes(shutil.disk_usage(out).free - 3 * most))
        run = start(data, out, jobs)
    else:
        cap = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (most, most))
        run = start(data, out, jobs, preexec_fn=cap)
    output = run.stdout.read()
    filler.unlink(missing_ok=True)
    if run.wait() != 1 or "Traceback" in output:
        sys.exit(f"Exit status {run.returncode}\n{output}")
    print(output.splitlines()[-1])


@contextmanager
def small_disk(folder):
    """A tmpfs of its own where one may be mounted, else a plain folder."""
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", folder]
    mounted = subprocess.run(mount, capture_output=True).returncode == 0
    try:
        yield folder
    finally:
        if mounted:
            subprocess.run(["umount", folder], check=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, small_disk(Path(scratch, "disk")) as disk:
        data, first, whole = (Path(scratch, n) for n in ("cohort.h5mu", "first", "whole"))
        out = disk / "out"
        ow.io.write_h5mu(ow.datasets.simulate(n_patients=30, n_features=8), data)
        finish(start(data, first, options.jobs, "--seed", "1"))
        run, began = start(data, whole, options.jobs), time.perf_counter()
        finish(run)
        moments = np.random.default_rng(options.seed).uniform(0, 1, options.kills)
        moments *= time.perf_counter() - began
        faults = {"full disk": fill_disk} | {f"kill at {s:.3f} s": kill_after(s) for s in moments}
        earlier, unbroken, rows = results(first), results(whole), []
        for name, fault in faults.items():
            shutil.rmtree(out, ignore_errors=True)
            shutil.copytree(first, out)
            fault(data, out, options.jobs)
            left = results(out)
            new = all(unbroken[file] == content for file, content in left.items())
            output = finish(start(data, out, options.jobs))
            rows.append(
                {
                    "fault": name,
                    "left": "earlier" if left == earlier else "new" if new else "MIXED",
                    "fits reused": sum(map(int, re.findall(r"Resuming: (\d+)", output))),
                    "equal": results(out) == unbroken,
                    "clean": not any(out.glob(".*")),
                }
            )
            print(*(f"{key}: {value}" for key, value in rows[-1].items()), sep="  ", flush=True)
    sys.exit(not all(row["left"] != "MIXED" and row["equal"] and row["clean"] for row in rows))


if __name__ == "__main__":
    main()
