"""IDs as tools respell them, and the choice of layers, patients and classes."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import omicweft as ow
from omicweft.cli import main

UNTIDY = True


def layer(*ids):
    """Each sample's one value is its position."""
    return pd.DataFrame([range(len(ids))], pd.Index(["a"], name="gene"), ids).to_csv()


def listing(*ids):
    return pd.DataFrame({"sample": ids, "y": range(len(ids))}).to_csv(index=False)


def values(mdata, name="rna"):
    return mdata[name].to_df()["a"].to_dict()


@pytest.mark.parametrize(
    ("spelled", "listed"),
    [
        (["X007", "X12.b"], ["007", "12-b"]),
        (["P-1", "P 2"], ["P.1", "P.2"]),
        (["x1_a", "p_2"], ["1-A", "P-2"]),
        (["P_1", "P_2"], ["P-1", "P-2"]),
        (["C:\\runs\\P1.raw", "/bam/P10.sorted.bam"], ["P1", "P10"]),
        (["P1_S2_L001_R1_001.fastq.gz", "S2_S1_L001_R1_001.fastq.gz"], ["P1", "S2"]),
        (["GSM11_liver.CEL.gz", "GSM1_liver.CEL.gz"], ["GSM11", "GSM1"]),
        (["P1", "P2"], ["/bam/P1.bam", "/bam/P2.bam"]),
        (["TCGA.AA.0001.01A.11R", "TCGA.AA.0002.01B.11R"], ["TCGA-AA-0001", "tcga-aa-0002"]),
        (["TCGA-AA-0001-11A-1", "TCGA-AA-0001-01A-1"], ["TCGA-AA-0001-11", "TCGA-AA-0001-01"]),
        (["TCGA-AA-0001", "TCGA-AA-0002"], ["TCGA-AA-0001-01", "TCGA-AA-0002-01"]),
    ],
)
def test_respelled_ids_are_joined(read, spelled, listed):
    mdata = read({"rna.csv": layer(*spelled), "samples.csv": listing(*listed[::-1])})
    assert values(mdata) == {listed[0]: 0, listed[1]: 1}
    assert "respelled" in " ".join(ow.io.reading_notes(mdata)["note"])


@pytest.mark.parametrize(
    ("spelled", "listed", "message"),
    [
        (["A+", "B+"], ["A-", "B-"], "shares no patient ID"),
        (["run_1.raw", "run_2.raw"], ["1", "2"], "shares no patient ID"),
        (["P.1", "P2"], ["P-1", "P 1", "P2"], "'P.1', which could be any of 'P-1', 'P 1'"),
        (
            ["a/P1.bam", "b/P1.bam"],
            ["P1"],
            r"repeats the patient ID 'P1' \(as 'a/P1.bam'.*replicates",
        ),
        (["P1_T.bam", "P1_N.bam"], ["P1"], "different tissues"),
        (["TCGA-AA-0001-01A", "TCGA-AA-0001-11A"], ["TCGA-AA-0001"], "tissues.*sample_type"),
        (["TCGA-AA-0001-01A", "TCGA-AA-0001-06A"], ["TCGA-AA-0001"], "tissues.*sample_type"),
        (["TCGA-AA-0001-01A", "TCGA-AA-0002-11A"], ["TCGA-AA-0001", "TCGA-AA-0002"], "tissues"),
        (["TCGA-AA-0001-11A"], ["TCGA-AA-0001-01"], "shares no patient ID"),
        (["TCGA-AA-0001"], ["TCGA-AA-0001-01", "TCGA-AA-0001-11"], "any of.*sample_type"),
    ],
)
def test_what_is_not_one_to_one_is_refused(read, spelled, listed, message):
    with pytest.raises(ow.InputError, match=message):
        read({"rna.csv": layer(*spelled), "samples.csv": listing(*listed)})


@pytest.mark.parametrize("replicates", [None, "mean"])
def test_a_tumour_in_one_layer_is_not_joined_with_a_normal_in_another(read, replicates):
    files = {
        "rna.csv": layer("TCGA-AA-0001-01A"),
        "cnv.csv": layer("TCGA-AA-0001-10A"),
        "samples.csv": listing("TCGA-AA-0001"),
    }
    with pytest.raises(ow.InputError, match="different tissues"):
        read(files, replicates=replicates)


def test_sample_types_and_replicates_settle_a_tcga_layer(read):
    barcodes = ["TCGA-AA-0001-11A", "TCGA-AA-0001-01A", "TCGA-AA-0001-01B", "TCGA-AA-0002-06A"]
    files = {"rna.csv": layer(*barcodes), "samples.csv": listing("TCGA-AA-0001", "TCGA-AA-0002")}
    assert values(read(files, sample_type="normal")) == {"TCGA-AA-0001": 0}
    assert values(read(files, sample_type=1, replicates="first")) == {"TCGA-AA-0001": 1}
    mdata = read(files, sample_type="tumour", replicates="mean")
    assert values(mdata) == {"TCGA-AA-0001": 1.5, "TCGA-AA-0002": 3}


def test_layers_are_joined_with_each_other_without_a_sheet(read):
    files = {
        "cnv.csv": layer("TCGA-AA-0001-01A-1D", "TCGA-AA-0001-10A-1D"),
        "rna.csv": layer("TCGA.AA.0001.01A.1R"),
    }
    assert values(read(files)) == {"TCGA-AA-0001-01A-1D": 0}


OWN_IDS = {
    "rna.csv": layer("R9", "R8", "R7"),
    "protein.csv": layer("M2", "M1"),
    "samples.csv": "patient,rna_id,ms_run,y\nA,R7,M1,u\nB,R8,,v\nC,R9,M2,u\n",
}


def test_each_layer_has_its_own_column_of_ids(read):
    mdata = read(OWN_IDS)
    assert values(mdata) == {"C": 0, "B": 1, "A": 2}
    assert values(mdata, "protein") == {"C": 0, "A": 1}


def test_two_columns_that_both_fit_are_refused_until_one_is_named(read):
    files = {
        "cnv.csv": layer("A", "B"),
        "rna.csv": layer("S1", "S2"),
        "samples.csv": "patient,tube,library\nA,S1,S2\nB,S2,S1\n",
    }
    with pytest.raises(ow.InputError, match="'tube' and 'library', on different rows"):
        read(files)
    assert values(read(files, ids={"rna": "library"})) == {"B": 0, "A": 1}
    del files["cnv.csv"]
    with pytest.raises(ow.InputError, match="'tube' and 'library', on different rows"):
        read(files, skip="cnv")
    assert values(read(files, skip="cnv", ids={"rna": "library"})) == {"B": 0, "A": 1}


@pytest.mark.parametrize("seed", range(20))
def test_no_respelling_gives_a_patient_anothers_values(read, seed):
    rng = np.random.default_rng(seed)
    forms = ["{}", "P{}", "P-{}", "{}-a", "P{}_b", "TCGA-AA-{:04}"]
    ids = [rng.choice(forms).format(i) for i in rng.permutation(25)]

    def like_r(name):
        return "X" * name[0].isdigit() + name.replace("-", ".")

    respell = [like_r, "/data/run2/{}.bam".format, "{}.raw".format][rng.integers(3)]
    mdata = read({"rna.csv": layer(*map(respell, ids)), "samples.csv": listing(*ids[:20])})
    assert mdata.obs["y"].dropna().to_dict() == {k: v for k, v in values(mdata).items() if v < 20}


COHORT = {
    "rna.csv": layer("A", "B", "C", "D", "E"),
    "cnv.csv": layer("A", "B"),
    "samples.csv": "sample,subtype,age,site\nA,LumA,40,head and neck\nB,LumB,50,lung\n"
    "C,Basal,60,lung\nD,Her2,,\nE,,70,skin\n",
}


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("site=lung", "BC"),
        ("site == 'lung'", "BC"),
        ("site!=lung", "AE"),
        ("site=head and neck", "A"),
        ("subtype=LumA,Her2", "AD"),
        ("subtype in ['LumA', 'Her2']", "AD"),
        ("age>=50 and site=lung", "BC"),
        (["age<60", "age=50.0"], "B"),
        ("sample!=A,B", "CDE"),
    ],
)
def test_where(read, where, kept):
    mdata = read(COHORT, where=where)
    assert list(mdata.obs_names) == list(mdata["rna"].obs_names) == list(kept)
    assert list(values(mdata).values()) == ["ABCDE".index(patient) for patient in kept]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": "Site=lung"}, "no column 'Site'"),
        ({"where": "site=Lung"}, "No patient has 'Lung'.*'lung'"),
        ({"where": "site>3"}, "compares numbers"),
        ({"where": "lung"}, "takes a column"),
        ({"where": "age>99"}, "None of the 5 patients"),
        ({"classes": {"subtype": ["Lum"]}}, "No patient has 'Lum'"),
        ({"only": "RNA"}, "names 'RNA'"),
        ({"skip": "RNA"}, "names 'RNA'"),
        ({"quantity": {"rna": "TPM"}}, "one quantity only"),
        ({"ids": {"rna": "tube"}}, "no column 'tube'"),
        ({"sample_type": "primary"}, "takes 'tumour'"),
    ],
)
def test_a_slip_in_a_choice_is_refused(read, options, message):
    with pytest.raises(ow.InputError, match=message):
        read(COHORT, **options)


@pytest.mark.parametrize(
    "classes", [["Lum=LumA,LumB", "Basal"], {"Lum": ["LumA", "LumB"], "Basal": "Basal"}]
)
def test_classes_are_chosen_and_joined(read, classes):
    labels = read(COHORT, classes={"subtype": classes}).obs["subtype"]
    assert labels.fillna("").to_dict() == {"A": "Lum", "B": "Lum", "C": "Basal", "E": ""}


def test_layers_are_chosen_in_a_folder_and_in_a_stored_cohort(tmp_path, read):
    assert list(read(COHORT | {"x.loom": ""}, only="cnv").mod) == ["cnv"]
    ow.io.write_h5mu(read(COHORT, skip="x.loom"), stored := tmp_path / "survival.h5mu")
    mdata = ow.read(stored, skip="cnv", where="site=lung")
    assert (list(mdata.mod), values(mdata)) == (["rna"], {"B": 1, "C": 2})
    assert "rna.csv is the layer 'rna'" in " ".join(ow.io.reading_notes(mdata)["note"])


def test_data_frames_and_worksheets_by_name(tmp_path, rna, sheet):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        for name in ("old", "new"):
            (rna[["TP53"]] * (name == "new")).to_excel(book, sheet_name=name)
    mdata = ow.read(layers={"a": rna.T, "b": f"{tmp_path}/book.xlsx:new"}, samples=sheet)
    assert mdata["a"].to_df()["TP53"].equals(mdata["b"].to_df()["TP53"])
    assert list(mdata.obs_names) == list(sheet.index)


def test_the_commands_take_files_by_name_and_the_choices(tmp_path, read):
    read(COHORT)
    files = [str(tmp_path / name) for name in ("rna.csv", "samples.csv")]
    result = CliRunner().invoke(main, ["inspect", *files, "--where", "age>=50"])
    assert result.stdout.startswith("3 patients")
    assert "Kept 3 of 5 patients, who meet 'age>=50'." in result.stdout


def test_a_sample_type_that_only_the_sheet_tells(read):
    listed = "sample,file\nTCGA-AA-0001-01A,f1\nTCGA-AA-0001-11A,f2\n"
    files = {"rna.csv": layer("f1.bam", "f2.bam"), "samples.csv": listed}
    assert values(read(files, sample_type="normal")) == {"TCGA-AA-0001-11A": 1}


def test_the_sheet_may_give_one_patient_a_tumour_and_another_a_normal(read):
    listed = "patient,library\nA,R1_T\nB,R2_N\n"
    files = {"rna.csv": layer("R1_T.bam", "R2_N.bam"), "samples.csv": listed}
    assert values(read(files)) == {"A": 0, "B": 1}


def test_a_sheet_with_patients_in_columns_keeps_every_row(read):
    files = {"rna.csv": layer("A", "B", "C"), "samples.csv": "id,A,B,C\ngroup,u,v,u\nage,5,6,7\n"}
    assert read(files).obs.to_dict("list") == {"group": ["u", "v", "u"], "age": [5, 6, 7]}
