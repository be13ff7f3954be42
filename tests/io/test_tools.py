"""Other versions and spellings of the tools' files than those in tests/data/cases."""

import gzip
import json
import zipfile
from pathlib import Path

import biom
import h5py
import numpy as np
import pandas as pd
import pytest
from tool_files import BOTH, EACH, GEO, SHEET, TABLES

import omicweft as ow

UNTIDY = True


def tabs(text):
    return text.replace("~", "\t")


def one_layer(mdata):
    [layer] = mdata.mod.values()
    return layer


@pytest.mark.parametrize("name", TABLES)
def test_a_table(read, name):
    mdata = read({"layer.txt": tabs(TABLES[name]), "samples.csv": SHEET})
    assert one_layer(mdata).to_df().to_dict() == BOTH
    assert mdata.obs["y"].to_dict() == {"P1": "u", "P2": "v"}


def write_each(folder, name, text, values):
    for patient, own in values.items():
        path = folder / name.format(id=patient)
        path.parent.mkdir(parents=True, exist_ok=True)
        content = tabs(text.format(*own, id=patient)).encode()
        path.write_bytes(gzip.compress(content) if name.endswith(".gz") else content)


THREE = {"P1": (100, 300), "P2": (200, 400), "P10": (5, 6)}


@pytest.mark.parametrize("name", EACH)
def test_a_file_for_each_patient(tmp_path, read, name):
    write_each(tmp_path, *EACH[name], THREE)
    table = one_layer(read({"samples.csv": SHEET + "P10,u\n"})).to_df()
    assert {patient: (*row[["a", "b"]],) for patient, row in table.iterrows()} == THREE
    assert table.shape == (3, 2)


def test_one_new_patient_is_read_as_a_cohort_of_them_is(tmp_path):
    write_each(tmp_path, "{id}/quant.sf", EACH["Salmon"][1], {"P1": (100, 300)})
    assert ow.read(tmp_path)["rna"].to_df().T.to_dict() == {"P1": {"a": 100, "b": 300}}


def test_another_quantity(tmp_path):
    write_each(tmp_path, *EACH["Salmon"], THREE)
    layer = ow.read(tmp_path, quantity={"salmon": "tpm"})["salmon"]
    assert (layer.X[0].tolist(), layer.uns["kind"]) == ([1.5, 2.5], "abundances")
    with pytest.raises(ow.InputError, match="one of 'NumReads', 'TPM'"):
        ow.read(tmp_path, quantity={"salmon": "FPKM"})


@pytest.mark.parametrize(
    ("content", "message"),
    [("a~5\nb~x\n", "P2.htseq"), ("", "P2.htseq.* is empty"), ("c~1\nd~2\ne~3\nf~4\n", "has only")],
)
def test_one_bad_file_among_the_patients_is_refused(tmp_path, content, message):
    write_each(tmp_path, "rna/{id}.htseq.txt", "a~{0}\nb~{1}\n", THREE)
    (tmp_path / "rna" / "P2.htseq.txt").write_text(tabs(content))
    with pytest.raises(ow.InputError, match=message):
        ow.read(tmp_path)


def test_a_tools_other_files_are_passed_over(read):
    files = {
        "report.pg_matrix.tsv": tabs(TABLES["DIA-NN 2"]),
        "report.pr_matrix.tsv": tabs(TABLES["DIA-NN 2"]),
        "report.stats.tsv": tabs("File.Name~Precursors\nP1~5\n"),
        "samples.csv": SHEET,
    }
    assert list(read(files).mod) == ["report.pg_matrix"]
    assert list(read(files, only="report.pr_matrix").mod) == ["report.pr_matrix"]


def test_gdc_downloads_go_by_their_sample_sheet(tmp_path, read):
    text = "# gene-model\ngene_id~gene_name~unstranded~stranded_first\nN_unmapped~~1~1\na~A~{0}~1\n"
    write_each(tmp_path, "id-{id}/{id}.rna_seq.star_gene_counts.tsv", text, {"f1": [7], "f2": [9]})
    mdata = read(
        {
            "gdc_sample_sheet.2024-01-01.tsv": tabs(
                "File ID~File Name~Case ID~Sample ID\n"
                "id-f2~f2.rna_seq.star_gene_counts.tsv~TCGA-AA-0002~TCGA-AA-0002-01A\n"
                "id-f1~f1.rna_seq.star_gene_counts.tsv~TCGA-AA-0001~TCGA-AA-0001-01A\n"
            ),
            "clinical.tsv": tabs(
                "case_submitter_id~project_id~days_to_death~treatment\n"
                "TCGA-AA-0001~X~'--~a\n"
                "TCGA-AA-0001~X~'--~b\nTCGA-AA-0002~X~40~a\nTCGA-AA-0002~X~40~b\n"
            ),
        }
    )
    assert mdata["rna"].to_df()["a"].to_dict() == {"TCGA-AA-0001-01A": 7, "TCGA-AA-0002-01A": 9}
    assert mdata.obs["days_to_death"].to_dict() == {
        "TCGA-AA-0002-01A": 40,
        "TCGA-AA-0001-01A": None,
    }


def test_geos_characteristics_go_by_their_names(read):
    obs = read({"GSE1_series_matrix.txt": tabs(GEO.format('"a"~1~null\n'))}).obs
    assert obs["stage"].to_dict() == {"GSM1": "I", "GSM2": "II"}
    assert obs["age"].tolist() == [50, pd.NA]


def test_a_series_without_values_is_the_sheet_of_its_supplement(read):
    counts = "gene,P2,P1\na,5,6\n"
    mdata = read({"GSE1_series_matrix.txt": tabs(GEO.format("")), "counts.csv": counts})
    assert mdata["counts"].to_df()["a"].to_dict() == {"GSM2": 5, "GSM1": 6}
    assert mdata.obs["stage"].tolist() == ["I", "II"]


MAF = (
    "Hugo_Symbol~Variant_Classification~Tumor_Sample_Barcode\n"
    "a~Missense_Mutation~P1\na~Nonsense_Mutation~P1\nb~Silent~P1\nb~3'UTR~P2\nUnknown~IGR~P2\n"
)


def test_mutations_that_change_no_protein_count_only_on_request(read):
    files = {"m.maf": tabs(MAF), "samples.csv": SHEET}
    assert read(files)["m"].to_df().to_dict() == {"a": {"P1": 1, "P2": 0}}
    everything = read(files, quantity={"m": "all"})["m"].to_df()
    assert everything.to_dict("list") == {"a": [1, 0], "b": [1, 1]}


def test_a_cbioportal_study(tmp_path, read):
    (tmp_path / "case_lists").mkdir()
    (tmp_path / "case_lists" / "cases_sequenced.txt").write_text("case_list_ids: P1\tP2\tP3\n")
    profile = "Hugo_Symbol~P1~P2~P3\na~1.5~2~0\n"
    mdata = read(
        {
            name: tabs(text)
            for name, text in {
                "data_clinical_sample.txt": (
                    "#a~b\n#STRING~STRING\nPATIENT_ID~SAMPLE_ID\nA~P1\nA~P2\nB~P3\n"
                ),
                "data_clinical_patient.txt": "#a~b\n#STRING~NUMBER\nPATIENT_ID~AGE\nA~50\nB~60\n",
                "data_mutations.txt": MAF,
                "data_mrna.txt": profile,
                "data_mrna_zscores_ref_all_samples.txt": profile,
                "data_log2_cna.txt": profile,
                "meta_log2_cna.txt": "datatype: LOG2-VALUE\ndata_filename: data_log2_cna.txt\n",
                "data_sv.txt": "Sample_Id~SV_Status\nP1~SOMATIC\n",
            }.items()
        }
    )
    assert sorted(mdata.mod) == ["log2_cna", "mrna", "mutations"]
    assert mdata["mutations"].to_df()["a"].to_dict() == {"P1": 1, "P2": 0, "P3": 0}
    assert mdata["log2_cna"].uns["kind"] == "normalised"
    assert mdata.obs["AGE"].tolist() == [50, 50, 60]


CLADES = "k__B~{0}\nk__B|g__G~{0}\nk__B|g__G|s__{id}~{0}\nk__B|g__G|s__{id}|t__SGB1~{0}\n"


@pytest.mark.parametrize(
    "head",
    [
        "#SampleID~Metaphlan2_Analysis\n",
        "#mpa_vJan21\n#SampleID~x\n#clade_name~relative_abundance\n",
    ],
)
def test_a_species_that_a_profile_does_not_list_is_zero(tmp_path, head):
    write_each(tmp_path, "{id}_profile.txt", head + CLADES, {"P1": [100], "P2": [100]})
    layer = ow.read(tmp_path)["taxa"]
    assert layer.to_df().to_dict() == {
        "k__B|g__G|s__P1": {"P1": 100, "P2": 0},
        "k__B|g__G|s__P2": {"P1": 0, "P2": 100},
    }
    assert dict(layer.uns) == {"kind": "shares", "lists_found_only": True}
    assert list(ow.read(tmp_path, quantity={"taxa": "genus"})["taxa"].var_names) == ["k__B|g__G"]


def test_metaphlan_2_merged(read):
    text = (
        "ID~P1~P2\n"
        "#SampleID~Metaphlan2_Analysis~Metaphlan2_Analysis\nk__B~100~100\nk__B|s__a~100~100\n"
    )
    assert read({"t.txt": tabs(text)})["t"].to_df().to_dict() == {
        "k__B|s__a": {"P1": 100, "P2": 100}
    }


def test_biom_as_hdf5_and_as_a_qiime_artifact(tmp_path):
    table = biom.Table(np.array([[100, 200], [300, 400]]), ["a", "b"], ["P1", "P2"])
    with h5py.File(tmp_path / "t.biom", "w") as file:
        table.to_hdf5(file, "a test")
    with zipfile.ZipFile(tmp_path / "t.qza", "w") as archive:
        archive.write(tmp_path / "t.biom", "0000/data/feature-table.biom")
    for name in ("t.biom", "t.qza"):
        assert ow.read(tmp_path / name)["t"].to_df().to_dict() == BOTH


@pytest.mark.parametrize("name", ["matrix", "frame", "eset", "ranged", "dgelist"])
def test_an_object_from_r(name):
    folder = Path(__file__).parents[1] / "data" / "r_objects"
    sheets = [folder / "sheet.rds"] if name in ("matrix", "frame") else []
    mdata = ow.read(folder / f"{name}.rds", samples=sheets)
    last = 400 if name == "dgelist" else np.nan
    np.testing.assert_array_equal(mdata[name].X, [[100, 300], [200, last]])
    assert list(mdata[name].var_names) == ["a", "b"]
    assert mdata.obs["y"].to_dict() == {"P1": "u", "P2": "v"}
    assert mdata.obs["age"].dropna().to_dict() == {"P1": 50}


def test_an_object_with_functions_in_it_is_left_to_r():
    with pytest.raises(ow.InputError, match=r"deseq\.rds.*R package"):
        ow.read(Path(__file__).parents[1] / "data" / "r_objects" / "deseq.rds")


def test_metabolons_older_workbook(tmp_path, read):
    rows = [
        ["", "", "SAMPLE NAME", "MET-1", "MET-2"],
        ["", "", "CLIENT IDENTIFIER", "P1", "P2"],
        ["PATHWAY SORTORDER", "BIOCHEMICAL", "Group   HMDB", "ill", "well"],
        [1, "a", "HMDB1", 100, 200],
        [2, "b", "", 300, 400],
    ]
    with pd.ExcelWriter(tmp_path / "m.xlsx") as book:
        for name in ("ScaledImpData", "OrigScale"):
            pd.DataFrame(rows).to_excel(book, sheet_name=name, header=False, index=False)
    mdata = read({"samples.csv": SHEET})
    assert mdata["m"].to_df().to_dict() == BOTH
    assert mdata.obs["Group"].tolist() == ["ill", "well"]


def test_a_long_table_of_several_layers_brings_its_sheet(read):
    text = (
        "sample,group,view,feature,value\nP1,u,rna,a,1\nP2,v,rna,a,2\nP1,u,rna,b,3\nP1,u,cnv,a,4\n"
    )
    mdata = read({"all.csv": text})
    np.testing.assert_array_equal(mdata["rna"].X, [[1, 3], [2, np.nan]])
    assert mdata["cnv"].X.tolist() == [[4]]
    assert mdata.obs["group"].tolist() == ["u", "v"]


def test_two_values_in_a_long_table_are_refused_until_told(read):
    files = {"rna.csv": "sample,feature,value\nP1,a,1\nP1,a,3\nP2,a,5\n"}
    with pytest.raises(ow.InputError, match="several values for patient 'P1' and feature 'a'"):
        read(files)
    assert read(files, replicates="mean")["rna"].X.tolist() == [[2], [5]]
    assert read(files, replicates="first")["rna"].X.tolist() == [[1], [5]]


def test_a_tools_table_that_was_since_logged_declares_no_kind(read):
    text = "Protein IDs,LFQ intensity P1,LFQ intensity P2\na,21.5,0\nb,25.25,30\n"
    assert "kind" not in read({"p.csv": text})["p"].uns


def test_a_feature_may_be_called_as_an_annotation_is(read):
    mdata = read({"m.csv": ",length,a,mass\nP1,1,2,3\nP2,4,5,6\n", "samples.csv": SHEET})
    assert mdata["m"].to_df().loc["P2"].to_dict() == {"length": 4, "a": 5, "mass": 6}


def test_a_short_row_beside_rows_that_end_blank_has_lost_a_cell(read):
    with pytest.raises(ow.InputError, match="row 3, has 3 cells for 4 columns"):
        read({"rna.tsv": tabs("gene~P1~P2~P3\na~1~2~\nb~1~2\nc~1~2~3\nd~1~2~3\n")})


def test_omicwefts_own_files_are_never_layers(tmp_path, read):
    predictions = "\ufeffsample,prediction,low,high,uncertainty\r\nP1,1,0,2,1\r\nP2,1,0,2,1\r\n"
    files = {
        "rna.csv": "sample,a\nP1,1\nP2,2\n",
        "scores.csv": predictions,
        "results.h5mu": "",
        "job.json": json.dumps({"fingerprint": "0", "files": {"results.h5mu": "0"}}),
    }
    assert list(read(files).mod) == ["rna"]
    with pytest.raises(ow.InputError, match="is a result of omicweft's"):
        ow.read(layers={"x": tmp_path / "scores.csv"})


def test_a_file_that_is_not_understood_is_named(read):
    files = {"rna.csv": "sample,a\nP1,1\n", "calls.vcf.gz": "x", "mystery.dat": "one\ntwo\n"}
    with pytest.warns(ow.DataWarning) as caught:
        assert list(read(files).mod) == ["rna"]
    assert [str(own.message).split()[0] for own in caught] == ["calls.vcf.gz", "mystery.dat"]


@pytest.mark.parametrize("name", ["GCT 1.2 from a spreadsheet", "QIIME with taxonomy", "HUMAnN"])
def test_a_fence_and_a_total_are_no_features(read, name):
    text = TABLES[name]
    total = "Total" + "~1" * text.splitlines()[-1].count("~")
    mdata = read({"layer.txt": tabs(f"```\n{text}{total}\n```\n"), "samples.csv": SHEET})
    assert one_layer(mdata).to_df().to_dict() == BOTH


def test_points_between_thousands_are_refused_until_named(read):
    files = {
        "rna.tsv": tabs("gene~P1~P2\nz~999~5\n" + "".join(f"g{i}~1.200~3.001\n" for i in range(10)))
    }
    with pytest.raises(ow.InputError, match=r"numbers such as '1\.200'"):
        read(files)
    assert read(files, decimal=",")["rna"].X[:, 1].tolist() == [1200, 3001]
    assert read(files, decimal=".")["rna"].X[:, 1].tolist() == [1.2, 3.001]


def test_numbers_under_unknown_words_describe_the_features(read):
    text = "gene,exons,P1,P2,P3,variance\na,4,1,2,3,0.5\n"
    layer = read({"rna.csv": text, "samples.csv": SHEET})["rna"]
    assert list(layer.obs_names) == ["P1", "P2", "P3"]
    assert layer.var.loc["a"].to_dict() == {"exons": "4", "variance": "0.5"}


def test_xenas_corner_does_not_settle_the_way_round(read):
    table = pd.DataFrame(1.5, [f"g{i}" for i in range(20)], [f"S{i:02}" for i in range(10)])
    with pytest.warns(ow.DataWarning, match="guessed"):
        read({"rna.tsv": table.to_csv(sep="\t", index_label="sample")})


def test_xenas_mutations(read):
    text = "sample,chr,gene,effect\nP1,1,a,Missense_Mutation\nP2,2,b,synonymous_variant\n"
    assert read({"mc3.csv": text})["mc3"].to_df().to_dict() == {"a": {"P1": 1, "P2": 0}}


def test_numbers_named_as_a_sheet_are_a_layer_beside_one(read):
    files = {"clinical.csv": "id,crp\nP1,1\nP2,2\n", "survival.csv": "id,days\nP1,9\nP2,8\n"}
    mdata = read(files | {"samples.csv": SHEET})
    assert (list(mdata.mod), list(mdata.obs)) == (["clinical"], ["y", "days"])


def test_another_series_is_the_models_layer_if_it_has_its_features(read):
    files = {"GSE2_series_matrix.txt": tabs(GEO.format('"a"~1~2\n'))}
    assert list(read(files, features={"GSE1": ["a"], "cnv": ["b"]}).mod) == ["GSE1"]
    assert list(read(files, features={"GSE1": ["a"], "cnv": ["a"]}).mod) == ["GSE2_series_matrix"]


def test_one_patient_with_a_number_for_an_id_is_not_htseqs(read):
    assert read({"rna.tsv": tabs("gene~101\na~5\n")})["rna"].to_df().to_dict() == {"a": {"101": 5}}
