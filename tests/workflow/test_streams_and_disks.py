import io
import subprocess
import sys

from click.testing import CliRunner
from cohorts import frames, write_folder

from omicweft.cli import main
from omicweft.workflow.text import say

FULL_AT_MANY_SIZES = """
import resource, sys
import omicweft as ow
data = ow.datasets.simulate(60, {"rna": 300, "protein": 50})
for size in (100, 1_000, 5_000, 20_000, 60_000, 90_000):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
    try:
        ow.io.write_h5mu(data, sys.argv[1])
    except OSError as error:
        print(error.strerror)
"""


def test_a_full_disk_is_one_error_wherever_it_strikes(tmp_path):
    (path := tmp_path / "results.h5mu").write_text("earlier")
    command = [sys.executable, "-B", "-c", FULL_AT_MANY_SIZES, path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr, done.stdout) == (0, "", "File too large\n" * 6)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_a_stream_in_cp1252_takes_any_name(tmp_path, monkeypatch):
    layers, y = frames(classes=("TNF-α", "Control"))
    folder = write_folder(tmp_path / "cohort", layers, y)
    result = CliRunner(charset="cp1252").invoke(main, ["inspect", str(folder)])
    assert "TNF-\\u03b1" in result.stdout
    monkeypatch.setattr(sys, "stdout", stream := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    say("TNF-α in µg")
    assert stream.buffer.getvalue().decode("cp1252").strip() == "TNF-\\u03b1 in µg"
