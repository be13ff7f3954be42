"""omicweft replaces or deletes only what it wrote."""

import json
import os
import stat
from pathlib import Path

import pytest

from omicweft import InputError
from omicweft.workflow import folder


def write(out, job, names, overwrite=True):
    def writer(path):
        path.parent.mkdir(exist_ok=True)
        path.write_text(job)

    with folder.claim(out, job, names, overwrite):
        folder.publish(out, {"fingerprint": job, "omicweft": "0"}, dict.fromkeys(names, writer))


def contents(out):
    files = (file for file in out.rglob("*") if file.is_file() and file.name != "job.json")
    return {file.relative_to(out).as_posix(): file.read_text() for file in files}


@pytest.mark.parametrize("earlier", [[], ["metrics.csv"]])
@pytest.mark.parametrize("name", ["biomarkers.csv", "job.json"])
def test_a_users_file_is_never_replaced(tmp_path, earlier, name):
    if earlier:
        write(tmp_path, "a", earlier)
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match=f"'{name}', which omicweft did not write"):
        write(tmp_path, "b", ["biomarkers.csv"])
    assert (tmp_path / name).read_text() == "mine"


def test_only_the_earlier_jobs_own_files_are_deleted(tmp_path):
    write(tmp_path, "a", ["metrics.csv", "figures/roc.svg", "edited.csv"])
    for name in ("added_value.csv", "edited.csv", "figures/mine.svg"):
        (tmp_path / name).write_text("mine")
    write(tmp_path, "b", ["metrics.csv"])
    mine = dict.fromkeys(["added_value.csv", "edited.csv", "figures/mine.svg"], "mine")
    assert contents(tmp_path) == {"metrics.csv": "b", **mine}


def test_a_result_that_was_edited_is_the_users(tmp_path):
    write(tmp_path, "a", ["metrics.csv"])
    (tmp_path / "metrics.csv").write_text("with notes")
    with pytest.raises(InputError, match="changed since"):
        write(tmp_path, "a", ["metrics.csv"])


def test_a_folder_of_the_first_release_is_replaced(tmp_path):
    job = {"fingerprint": "a", "omicweft": "0.1.0", "models": [["ensemble", {}]]}
    (tmp_path / "job.json").write_text(json.dumps(job))
    for name in ("metrics.csv", "model.omicweft", "added_value.csv"):
        (tmp_path / name).write_text("old")
    write(tmp_path, "b", ["metrics.csv"])
    assert contents(tmp_path) == {"metrics.csv": "b", "added_value.csv": "old"}


def test_a_table_open_in_a_spreadsheet_leaves_the_earlier_job_whole(tmp_path, monkeypatch):
    names, replace = ["a.csv", "b.csv", "c.csv"], Path.replace
    write(tmp_path, "a", names)

    def as_on_windows(source, target):
        if tmp_path / "b.csv" in (source, target):
            raise PermissionError(13, "The file is being used by another process", "b.csv")
        return replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", as_on_windows)
        with pytest.raises(PermissionError):
            write(tmp_path, "b", names)
    assert contents(tmp_path) == dict.fromkeys(names, "a")
    write(tmp_path, "a", names, overwrite=False)


@pytest.mark.skipif(os.name == "nt", reason="reads the mode that gives Windows its private ACL")
def test_files_are_not_made_in_a_private_folder(tmp_path):
    (usual := tmp_path / "usual").mkdir()
    modes = []
    writer = lambda path: modes.append(path.parent.stat().st_mode) or path.touch()  # noqa: E731
    folder.publish(tmp_path, {"fingerprint": "a", "omicweft": "0"}, {"a.csv": writer})
    assert stat.filemode(modes[0]) == stat.filemode(usual.stat().st_mode)
