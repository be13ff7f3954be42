"""Finished fits are reused by the same job alone, and a foreign file is never unpickled."""

import os
import pickle

import pytest
from joblib import delayed

import omicweft as ow
from omicweft import parallel
from omicweft.parallel import _journal


@pytest.fixture
def fits(tmp_path, monkeypatch):
    monkeypatch.setattr(_journal.platformdirs, "user_cache_path", lambda _: tmp_path / "cache")
    return tmp_path / "fits"


def squares(folder, job="job", batches=((1, 2, 3), (4, 5))):
    """The results, the numbers that had to be worked on, and what was said of resuming."""
    worked, said = [], []

    def square(number):
        worked.append(number)
        return number**2

    with parallel.resuming(folder, job, lambda *counts: said.append(counts)):
        results = [
            list(parallel.run_all([delayed(square)(n) for n in batch], 1, "", False))
            for batch in batches
        ]
    assert results == [[n**2 for n in batch] for batch in batches]
    return worked, said


def test_only_unfinished_fits_are_done_again(fits):
    assert squares(fits, batches=[(1, 2, 3), (4,)]) == ([1, 2, 3, 4], [])
    assert squares(fits) == ([5], [(3, 3), (1, 2)])


@pytest.mark.parametrize("other", ["job", "version", "user"])
def test_nothing_is_reused_across(fits, other, monkeypatch):
    squares(fits)
    if other == "version":
        monkeypatch.setattr(_journal._software, "libraries", lambda: "numpy 99")
    elif other == "user":
        (fits.parent / "cache/resume.key").unlink()
    assert squares(fits, "another" if other == "job" else "job") == ([1, 2, 3, 4, 5], [])


class Planted:
    def __reduce__(self):
        return pytest.fail, ("code in the file ran",)


@pytest.mark.parametrize("fault", ["planted", "cut", "flipped", "swapped", "pipe", "link"])
def test_a_file_that_was_tampered_with_is_fitted_again(fits, fault):
    squares(fits)
    file, other, *_ = fits.iterdir()
    whole, outside = file.read_bytes(), fits.parent / "outside"
    outside.write_text("mine")
    file.unlink()
    if fault == "pipe":
        os.mkfifo(file)
    elif fault == "link":
        file.symlink_to(outside)
    else:
        contents = {
            "planted": whole[:32] + pickle.dumps(Planted()),
            "cut": whole[:-1],
            "flipped": whole[:-2] + bytes([whole[-2] ^ 1]) + whole[-1:],
            "swapped": other.read_bytes(),
        }
        file.write_bytes(contents[fault])
    assert len(squares(fits)[0]) == 1
    assert outside.read_text() == "mine"


def test_the_key_is_private(fits):
    squares(fits)
    assert (fits.parent / "cache/resume.key").stat().st_mode & 0o077 == 0


def test_without_a_place_for_the_key_the_work_is_still_done(fits):
    (fits.parent / "cache").write_text("not a folder")
    with pytest.warns(ow.DataWarning, match="cannot be resumed"):
        assert squares(fits) == ([1, 2, 3, 4, 5], [])
    assert not fits.exists()


def test_a_killed_worker_process_is_told_in_a_sentence():
    with pytest.raises(ChildProcessError, match="use fewer jobs"):
        list(parallel.run_all([delayed(os._exit)(1)] * 2, 2, "", False))
