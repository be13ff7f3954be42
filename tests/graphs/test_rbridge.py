import importlib.util
import subprocess
import sys
import types
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from omicweft.errors import InputError
from omicweft.graphs import rbridge
from omicweft.graphs.wgcna import coexpression


@pytest.fixture
def machine(monkeypatch):
    """Pretend that R has not been tried yet, on a machine with the given parts."""
    for cached in ("_start", "_problem"):
        monkeypatch.setattr(rbridge, cached, getattr(rbridge, cached).__wrapped__)

    def broken():
        raise OSError("undefined symbol:\n R_getVar")

    def set_up(rpy2, r):
        monkeypatch.setattr(importlib.util, "find_spec", lambda name: rpy2 or None)
        monkeypatch.setattr(importlib.metadata, "version", lambda name: "3.6")
        monkeypatch.setattr(rbridge, "_r_program", lambda: r)
        monkeypatch.setattr(rbridge, "_rinterface", broken)

    return set_up


def test_python_backend_never_imports_rpy2():
    script = (
        "import sys, omicweft; from omicweft.graphs.wgcna import coexpression;"
        "coexpression([[1, 2], [2, 4], [4, 5]], backend='python');"
        "print('rpy2' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


@pytest.mark.parametrize(
    ("rpy2", "r", "at_fault", "message"),
    [
        (False, None, "rpy2", "rpy2 is not installed: run pip install"),
        (True, None, "R", "R was not found: install R 4.5"),
        (True, "no-such-R", "rpy2", r"cannot start R \(undefined symbol: R_getVar\)"),
    ],
)
def test_each_fault_has_its_own_message(machine, rpy2, r, at_fault, message):
    machine(rpy2, r)
    assert rbridge.resolve_backend("auto", "WGCNA") == "python"
    with pytest.raises(InputError, match=message):
        rbridge.resolve_backend("r", "WGCNA")
    found = rbridge.status()
    assert list(found) == ["R", "rpy2", "WGCNA", "SNFtool"]
    assert found[at_fault].version is found["WGCNA"].version is None
    assert rbridge.HINTS[at_fault] in found[at_fault].hint


def test_python_runs_when_r_is_the_host(machine, monkeypatch):
    machine(True, "no-such-R")
    monkeypatch.setitem(sys.modules, "rpycall", types.ModuleType("rpycall"))
    assert rbridge.resolve_backend("auto", "WGCNA") == "python"
    with pytest.raises(InputError, match="hosts"):
        rbridge.resolve_backend("r", "WGCNA")


def test_unknown_backend_is_refused():
    with pytest.raises(InputError, match="backend must be"):
        rbridge.resolve_backend("R", "WGCNA")


@pytest.mark.needs_wgcna
def test_missing_package_is_named(monkeypatch):
    monkeypatch.setitem(rbridge.HINTS, "absentpackage", "install it")
    with pytest.raises(InputError, match="absentpackage is not installed: install it"):
        rbridge.resolve_backend("r", "absentpackage")


@pytest.mark.needs_wgcna
def test_status_gives_versions():
    found = rbridge.status()
    assert all(found[name].version[0].isdigit() for name in ("R", "rpy2", "WGCNA"))


@pytest.mark.needs_wgcna
def test_matrices_keep_their_layout_from_any_thread():
    values = np.arange(24).reshape(4, 6)[:, ::2]
    source = "function(base, x) t(x[[1]]) * x[[2]]"
    with ThreadPoolExecutor(2) as pool:
        found = list(pool.map(lambda n: rbridge.call("base", source, [values, n]), range(4)))
    np.testing.assert_array_equal(found, [values.T * n for n in range(4)])


@pytest.mark.needs_wgcna
def test_r_is_silent_and_leaves_nothing_behind(capfd):
    coexpression(np.random.default_rng(0).normal(size=(9, 9)), overlap=True, backend="r")
    with pytest.raises(rbridge.RError, match="no good"):
        rbridge.call(
            "base", "function(b) {print(sample(9)); message(2); warning(3); stop('no good')}"
        )
    left = "function(b) length(ls(globalenv(), all.names = TRUE)) + sum(grepl('WGCNA', search()))"
    assert rbridge.call("base", left) == 0
    assert capfd.readouterr() == ("", "")


@pytest.mark.needs_wgcna
@pytest.mark.parametrize("before", ["", "/own/libraries"])
def test_starting_r_leaves_child_processes_their_libraries(monkeypatch, before):
    monkeypatch.setenv("LD_LIBRARY_PATH", before)
    code = "import os; from omicweft.graphs import rbridge; assert not rbridge._start()"
    code += f"; assert os.environ['LD_LIBRARY_PATH'] == {before!r}"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
