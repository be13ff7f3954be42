"""The fuzzer's cases: sound files, each damaged in a few random ways."""

import copy
import gzip
import io
import json
import shutil
import zipfile
from collections import defaultdict
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd

import omicweft as ow
from omicweft import storage
from omicweft.cli import main

PIECES = [
    *(b"", b",", b"\n", b"\r", b'"', b";", b"\t", b" ", b"#", b"!", b"1", b"-", b".", b"\x1f"),
    *(b"\0", b"\xff", b"NA", b"inf", b"1e999", b"Total", b"sample", b"gene", b"P1", b"TRUE"),
    *("é−\u2028٣".encode(), b"9" * 400, b"1,234", b":", b"\xef\xbb\xbf"),
]
HOSTILE = [0, -1, 1, 2, 7, 10**4, 10**7, 10**9, 2**31, 10**30, 0.5, 1e308, np.nan, np.inf]
FOREIGN = [None, "", "x", True, [], [[]], {"tuple": []}, {"dict": {}}, {"array": []}]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def damaged_text(content, rng):
    content = bytearray(content)
    for _ in range(rng.integers(1, 5)):
        at = rng.integers(len(content) + 1)
        piece = pick(rng, [*PIECES, content[rng.integers(at + 1) : at]])
        times = rng.choice([1, 3, 50_000], p=[0.85, 0.12, 0.03]) if len(piece) < 20 else 1
        lost = rng.choice([0, 1, 5, 30, 10**7], p=[0.35, 0.3, 0.2, 0.1, 0.05])
        content[at : at + lost] = piece * times
    return bytes(content)


def damaged_lines(content, rng):
    """Lose, repeat or swap lines, or lose or empty a column, as editing by hand does."""
    lines = content.splitlines(keepends=True)
    at, other = rng.integers(min(len(lines), pick(rng, [4, 10**6])), size=2)
    how = pick(rng, ["lose", "repeat", "swap", "stop", "lose column", "empty column"])
    if "column" in how:
        separator = max(b"\t", b",", b";", key=content.count)
        rows, at = [line.rstrip().split(separator) for line in lines], rng.integers(12)
        blank = [b""] if how == "empty column" else []
        return b"\n".join(separator.join([*row[:at], *blank, *row[at + 1 :]]) for row in rows)
    if how == "swap":
        lines[at], lines[other] = lines[other], lines[at]
    else:
        lines[at : None if how == "stop" else at + 1] = [lines[at]] * 2 * (how == "repeat")
    return b"".join(lines)


def damaged_bytes(content, rng):
    """Mostly of the same length, so that a binary format's offsets still lead somewhere."""
    values = np.frombuffer(content, np.uint8).copy()
    filled = np.flatnonzero(values)
    for at in rng.choice(filled, rng.integers(1, 5)) if len(filled) else ():
        values[at] = pick(rng, [0, 255, rng.integers(256)])
    return values.tobytes()[: rng.integers(len(values) + 1) if rng.random() < 0.1 else None]


def damaged_archive(content, rng):
    """Damage one member, and pack it soundly, so that the damage gets past the checksums."""
    with (
        zipfile.ZipFile(io.BytesIO(content)) as old,
        zipfile.ZipFile(out := io.BytesIO(), "w") as new,
    ):
        chosen = pick(rng, old.namelist())
        for name in old.namelist():
            member = old.read(name)
            new.writestr(name, damaged_text(member, rng) if name == chosen else member)
    return out.getvalue()


def inspect(folder):
    """What the command does, but for turning refusals into an exit status."""
    command = main.commands["inspect"]
    with redirect_stdout(io.StringIO()):
        command.invoke(command.make_context("inspect", [str(folder)]))


class Tables:
    def __init__(self, folder):
        self.sound, self.case = folder / "sound", folder / "case"
        if not self.sound.exists():
            self.write_sound_files(self.sound)
        self.files = sorted(self.sound.iterdir())

    @staticmethod
    def write_sound_files(folder):
        folder.mkdir(parents=True)
        ids = pd.Index([f"P{i}" for i in range(6)], name="sample")
        rna = pd.DataFrame(np.arange(24).reshape(6, 4) * 1.25, ids, ["TP53", "a,b", "é", "g4"])
        sheet = pd.DataFrame({"y": ["AD", "None"] * 3, "age": [61.5, None, 7, 8, 9, 1200]}, ids)
        for name, frame in {"rna": rna, "samples": sheet}.items():
            frame.to_csv(folder / f"{name}.csv")
            frame.to_csv(folder / f"{name}.txt", sep=";", decimal=",")
            frame.to_csv(folder / f"{name}.csv.gz")
            frame.to_excel(folder / f"{name}.xlsx")
            frame.to_parquet(folder / f"{name}.parquet")
        rna.T.to_csv(folder / "rna.tsv", sep="\t", index_label=False, quoting=2)
        data = ow.read(layers={"rna": folder / "rna.csv"}, samples=folder / "samples.csv")
        data["rna"].write_h5ad(folder / "rna.h5ad")
        ow.io.write_h5mu(data, folder / "cohort.h5mu")

    def make(self, rng):
        file = pick(rng, self.files)
        content, kind = file.read_bytes(), file.suffix
        if kind in (".csv", ".tsv", ".txt"):
            content = damaged_text(content, rng)
        elif kind == ".gz" and rng.random() < 0.7:
            content = gzip.compress(damaged_text(gzip.decompress(content), rng))
        elif kind == ".xlsx" and rng.random() < 0.7:
            content = damaged_archive(content, rng)
        else:
            content = damaged_bytes(content, rng)
        shutil.rmtree(self.case, ignore_errors=True)
        self.case.mkdir()
        (self.case / file.name).write_bytes(content)
        if file.name.startswith("samples"):
            shutil.copy(self.sound / "rna.csv", self.case)
        elif kind != ".h5mu" and rng.random() < 0.7:
            shutil.copy(self.sound / "samples.csv", self.case)
        return file.name, lambda: inspect(self.case)


class Formats:
    """The tools' files of the tests' cases, with one file of a cohort damaged."""

    def __init__(self, folder):
        data = Path(__file__).parents[1] / "tests" / "data"
        self.case = folder / "case"
        self.cohorts = sorted(path for path in (data / "cases").iterdir() if path.is_dir())
        self.objects = sorted((data / "r_objects").glob("*.rds"))

    def make(self, rng):
        shutil.rmtree(self.case, ignore_errors=True)
        if rng.random() < 0.05:
            self.case.mkdir()
            shutil.copy(cohort := pick(rng, self.objects), self.case)
        else:
            shutil.copytree(cohort := pick(rng, self.cohorts), self.case)
        files = sorted(p for p in self.case.iterdir() if p.is_file() and p.suffix != ".json")
        file = pick(rng, [*files, *(own for own in files if own.name != "samples.csv")])
        content = file.read_bytes()
        if file.suffix == ".rds":
            content = gzip.compress(damaged_bytes(gzip.decompress(content), rng))
        else:
            damage = {".xlsx": damaged_archive, ".parquet": damaged_bytes}.get(file.suffix)
            content = (damage or pick(rng, [damaged_text, damaged_lines]))(content, rng)
        file.write_bytes(content)
        return f"{cohort.name}: {file.name}", lambda: inspect(self.case)


class Models:
    def __init__(self, folder):
        self.data = ow.datasets.simulate(n_patients=30, n_features=8)
        self.case, self.files = folder / "case.omicweft", []
        quick = {"inner_folds": 2, "backend": "python"}
        teminet = ow.models.TEMINET(epochs=1, hidden=(4,), **quick)
        models = {
            "ensemble": ow.models.Ensemble(teminet=teminet, **quick),
            "teminet": teminet,
            "psn": ow.models.PSN(epochs=2, **quick),
            "forest": ow.models.PSN(classifier="random_forest", fusion="network", **quick),
            "transductive": ow.models.PSN(epochs=2, transductive=True, **quick),
        }
        for name, model in models.items():
            self.files.append(file := folder / f"{name}.omicweft")
            if not file.exists():
                model.fit(self.data, "outcome").save(file)
            ow.load(file)  # compiles its kernels before any case is timed

    def make(self, rng):
        file, how = pick(rng, self.files), rng.random()
        if how < 0.1:
            damage = pick(rng, [damaged_bytes, damaged_archive])
            self.case.write_bytes(damage(file.read_bytes(), rng))
            return f"{file.stem}: bytes", lambda: self.use(ow.load(self.case))
        form = storage.read(file)
        what = f"{file.stem}: {(damage_array if how < 0.3 else damage_description)(form, rng)}"
        if rng.random() < 0.5:
            self.data.uns["case"] = {"model": form}
            return f"{what}, in uns", lambda: self.use(ow.get.model(self.data, "case"))
        storage.write(form, self.case)
        return what, lambda: self.use(ow.load(self.case))

    def use(self, model):
        model.features_  # noqa: B018  (the predict command asks for it)
        model.predict_table(self.data[:5])


def damage_array(form, rng):
    name = pick(rng, [name for name in form if name not in ("json", "format")])
    values, how = form[name], pick(rng, ["value"] * 6 + ["cut", "type", "absent"])
    if how == "value":
        values[rng.integers(len(values), size=3)] = np.array(float(pick(rng, HOSTILE)))
    elif how == "absent":
        del form[name]
    else:
        form[name] = values[: len(values) // 2] if how == "cut" else values.astype("U3")
    return f"{name} {how}"


def damage_description(form, rng):
    root = json.loads(form["json"].tobytes())
    places = defaultdict(list)
    for field, parent, key in slots(root, "root"):
        places[field].append((parent, key))
    choices = [*HOSTILE, *HOSTILE, *FOREIGN, "deep", *["other", "reversed", "short"] * 3]
    if rng.random() < 0.3:  # Sizes, depths and counts, on which time and memory depend.
        counts = {f: [(p, k) for p, k in own if type(p[k]) is int] for f, own in places.items()}
        places = {f: own for f, own in counts.items() if own and not f.endswith("shape")}
        choices = [10**4, 10**7, 10**9]
    # By field, so that a rare one is hit as often as the feature names are.
    field = pick(rng, list(places))
    parent, key = pick(rng, places[field])
    other, at = pick(rng, places[pick(rng, list(places))])
    new = pick(rng, choices)
    if new in ("reversed", "short") and isinstance(parent[key], list):
        parent[key] = parent[key][::-1] if new == "reversed" else parent[key][:-1]
    else:
        parent[key] = copy.deepcopy(other[at]) if new == "other" else new
    text = json.dumps(root).replace('"deep"', "[" * 100_000 + "]" * 100_000)
    form["json"] = np.frombuffer(text.encode(), np.uint8)
    return f"{field} = {new!r}"


def slots(node, field):
    """Every place in a description, with the name of the field that it lies in."""
    match node:
        case {"object": [name, fields]}:
            children = [(f"{name}.{key}", fields, key) for key in fields]
        case {"array": [_, _, _] as parts}:
            children = [(f"{field} shape", parts, 2)]
        case dict():
            children = [(field, node, key) for key in node]
        case list():
            children = [(field, node, at) for at in range(len(node))]
        case _:
            children = []
    for own, parent, key in children:
        yield own, parent, key
        yield from slots(parent[key], own)
