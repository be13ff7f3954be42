"""What must hold wherever omicweft is installed."""

import ast
import os
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import joblib
import pytest
from click.testing import CliRunner
from numba.core import caching

import omicweft as ow
from omicweft import doctor, threads
from omicweft.cli import main
from omicweft.kernels import compiled

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
# Installed under another name than the one that is asked for.
ASKED_AS = {"distributed": "dask", "xgboost-cpu": "xgboost", "rpy2-rinterface": "rpy2"}


def canonical(name):
    name = re.sub(r"[-_.]+", "-", name).lower()
    return ASKED_AS.get(name, name)


def names(requirements):
    return {canonical(re.match(r"[\w.-]+", line)[0]) for line in requirements}


def imported(folder):
    # The scripts in tests/data made the stored numbers, once, and are not run.
    for file in set(folder.rglob("*.py")) - set(ROOT.glob("tests/data/**/*.py")):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


@pytest.mark.parametrize("folder", ["src", "tests"])
def test_every_library_that_is_imported_is_declared(folder):
    extras = PROJECT["optional-dependencies"]
    usable = extras.keys() - {"docs", "lint"} - ({"test"} if folder == "src" else set())
    declared = names(PROJECT["dependencies"]).union(*(names(extras[name]) for name in usable))
    local = {"omicweft", *(file.stem for file in (ROOT / folder).rglob("*.py"))}
    providers = packages_distributions()
    undeclared = {
        module
        for module in set(imported(ROOT / folder)) - sys.stdlib_module_names - local
        if not declared & set(map(canonical, providers.get(module, [module])))
    }
    assert not undeclared


def test_the_doctor_imports_every_required_library():
    assert set(doctor.REQUIRED) == names(PROJECT["dependencies"])


def test_the_doctor_names_a_library_that_does_not_import(tmp_path, monkeypatch):
    (tmp_path / "broken_trees.py").write_text("raise OSError('libomp.dylib was not found')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(doctor, "REQUIRED", {"numpy": "numpy", "xgboost": "broken_trees"})
    result = CliRunner().invoke(main, ["doctor"])
    assert result.exit_code == 1
    assert re.search(r"xgboost +does not import \(OSError: libomp", result.stdout)


def test_python_and_r_have_one_version():
    description = (ROOT / "R" / "DESCRIPTION").read_text(encoding="utf-8")
    assert f"\nVersion: {ow.__version__}\n" in description


def test_a_kernel_runs_where_no_cache_can_be_written(monkeypatch):
    def read_only(self):
        raise PermissionError

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", read_only)

    @compiled(nogil=True)
    def double(x):
        return 2 * x

    assert double(21) == 42
    assert double.signatures


def test_the_threads_keep_to_a_containers_quota(monkeypatch):
    monkeypatch.delenv("NUMBA_NUM_THREADS", raising=False)
    monkeypatch.setattr(joblib, "cpu_count", lambda: 3)
    assert threads.count.__wrapped__() == 3
    monkeypatch.setenv("NUMBA_NUM_THREADS", "5")
    assert threads.count.__wrapped__() == 5


@pytest.mark.skipif(sys.platform == "win32", reason="./dev is a shell script")
def test_dev_says_how_to_get_the_python_that_it_lacks(tmp_path):
    (tmp_path / "dev").write_bytes((ROOT / "dev").read_bytes())
    (tmp_path / ".python-version").write_text("3.99\n")
    env = {name: value for name, value in os.environ.items() if name != "PYTHON"}
    done = subprocess.run(
        ["bash", tmp_path / "dev", "true"], capture_output=True, text=True, env=env
    )
    assert done.returncode == 1
    assert done.stderr.startswith("omicweft needs Python 3.99: install it")
    assert not (tmp_path / ".venv").exists()
