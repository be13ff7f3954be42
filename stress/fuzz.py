"""Damaged files and models, under caps on time and memory. Each must be read or refused.

python stress/fuzz.py [tables] [formats] [models] [--cases N] [--first SEED] [--seconds S]
                      [--memory GB]

A case is made from its seed alone, so ``--first SEED --cases 1`` repeats a finding.
"""

import argparse
import multiprocessing
import os
import resource
import sys
import tempfile
import traceback
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
from _damage import Formats, Models, Tables

from omicweft import InputError

TARGETS = {"tables": Tables, "formats": Formats, "models": Models}
SOUND = ("read", "refused")
START_SECONDS = 600


def work(target, seeds, folder, gigabytes, pipe):
    resource.setrlimit(resource.RLIMIT_DATA, (int(gigabytes * 1e9),) * 2)
    warnings.simplefilter("ignore")
    cases = TARGETS[target](folder)
    for seed in seeds:
        description, attempt = cases.make(np.random.default_rng(seed))
        pipe.send(description)
        pipe.send(outcome(attempt))


def outcome(attempt):
    try:
        attempt()
    except InputError as error:
        # Without the cap, that allocation could have filled the machine.
        cause = error.__cause__
        if isinstance(cause, MemoryError) or "can't allocate memory" in str(cause):
            return f"over the memory cap: {place(cause)}"
        return "refused"
    except Exception as error:
        return f"traceback: {place(error)}"
    return "read"


def place(error):
    own = [f for f in traceback.extract_tb(error.__traceback__) if "omicweft" in f.filename]
    where = f"{Path(own[-1].filename).name}:{own[-1].lineno}" if own else "the harness"
    return f"{where} {type(error).__name__} {str(error)[:100]!r}"


def answer(pipe, seconds):
    try:
        return pipe.recv() if pipe.poll(seconds) else "hang"
    except EOFError:
        return "crash"


def fuzz(target, seeds, folder, options):
    """Yield each seed's case and outcome, with a new process after a hang or a crash."""
    context = multiprocessing.get_context("spawn")
    while seeds:
        ours, theirs = context.Pipe(duplex=False)
        worker = context.Process(target=work, args=(target, seeds, folder, options.memory, theirs))
        worker.start()
        theirs.close()
        result = None
        while seeds and result not in ("hang", "crash"):
            if (description := answer(ours, START_SECONDS)) in ("hang", "crash"):
                sys.exit(f"Case {seeds[0]} could not be made.")
            result = answer(ours, options.seconds)
            yield seeds[0], description, result
            seeds = seeds[1:]
        worker.kill()
        worker.join()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=list(TARGETS))
    parser.add_argument("--cases", type=int, default=2000, help="for each target")
    parser.add_argument("--first", type=int, default=0, help="the first case's seed")
    parser.add_argument("--seconds", type=float, default=20, help="cap for one case")
    parser.add_argument("--memory", type=float, default=3, help="cap in GB")
    parser.add_argument("--keep", type=Path, help="leave the last case's files here")
    options = parser.parse_args()
    os.environ["OMICWEFT_MEMORY_GB"] = str(options.memory)
    seeds, findings = range(options.first, options.first + options.cases), 0
    for target in options.targets:
        counts = Counter()
        with tempfile.TemporaryDirectory() as scratch:
            folder = options.keep or Path(scratch)
            for seed, description, result in fuzz(target, seeds, folder, options):
                counts[result if result in SOUND else "findings"] += 1
                if result not in SOUND:
                    print(f"{target} {seed} ({description}): {result}", flush=True)
        findings += counts["findings"]
        print(f"{target}:", *(f"{counts[kind]} {kind}" for kind in (*SOUND, "findings")), sep="  ")
    sys.exit(findings > 0)


if __name__ == "__main__":
    main()
