import numpy as np
import pytest

from omicweft.annotation import gene_symbols, match_features, read_gene_sets
from omicweft.errors import InputError

GENES = {
    "symbol": ["TP53", "EGFR", "SEPTIN9", "HLA-A"],
    "earlier": ["TP53", "ERBB1", "SEPT9", "HLA.A"],
    "ensembl": ["ENSG00000141510", "ENSG00000146648", "ENSG00000184640", "ENSG00000206503"],
    "versions": [
        "ENSG00000141510.9",
        "ENSG00000146648.1",
        "ENSG00000184640.2",
        "ENSG00000206503.7",
    ],
    "entrez": [7157, 1956, 10801, 3105],
    "uniprot": ["P04637", "sp|P00533|EGFR_HUMAN", "Q9UHD8-2", "P04439;X"],
    "pairs": ["TP53|7157", "EGFR (1956)", "?|10801", "HLA-A|ENSG00000206503.1"],
}


@pytest.mark.parametrize("wanted", GENES)
def test_each_kind_of_id_matches_each_other_kind(wanted):
    assert gene_symbols(GENES[wanted]).tolist() == GENES["symbol"]
    for offered in GENES.values():
        assert match_features(GENES[wanted], offered[::-1]).tolist() == [3, 2, 1, 0]


def test_versions_and_separators_match_without_the_map():
    wanted = ["ENSMUSG00000059552.3", "NM_000546.5", "hsa-let-7a", "TP53", "probe.1", "CD4+"]
    offered = ["CD4-", "probe.2", "7157", "hsa.let.7a", "NM_000546", "ENSMUSG00000059552.14"]
    assert match_features(wanted, offered, across_types=False).tolist() == [5, 4, 3, -1, -1, -1]


def test_a_name_with_two_equally_good_partners_has_none():
    assert match_features(["TP53"], ["P04637", "K7PPA8"]).tolist() == [-1]
    assert match_features(["P04637", "K7PPA8"], ["TP53"]).tolist() == [-1, -1]
    assert match_features(["TP53", "7157"], ["TP53"]).tolist() == [0, -1]
    assert match_features(["10801"], ["SEPT9", "SEPTIN9"]).tolist() == [1]
    copies = ["ENSG00000182378.14_PAR_Y", "ENSG00000182378.14"]
    assert match_features(["PLCXD1"], copies).tolist() == [1]


def test_matching_is_one_to_one_in_any_order():
    rng, names = np.random.default_rng(0), np.unique([str(n) for g in GENES.values() for n in g])
    for _ in range(30):
        wanted, offered = rng.choice(names, 6, replace=False), rng.choice(names, 6, replace=False)
        found, again = match_features(wanted, offered), match_features(wanted, offered[::-1])
        assert len(set(found[found >= 0])) == (found >= 0).sum()
        assert np.where(again < 0, -1, 5 - again).tolist() == found.tolist()


def test_names_that_only_look_like_genes_are_not():
    assert not gene_symbols(range(1, 30)).any()
    assert not gene_symbols(["glucose", "lactate", "urea", "valine", "ADA", "α" * 200]).any()
    assert len(gene_symbols([])) == len(match_features([], ["a"])) == 0


def test_the_bundled_sets_use_the_symbols_of_the_map():
    hallmark = read_gene_sets("hallmark")
    members = np.array(sorted(set().union(*hallmark.values())))
    assert (len(hallmark), len(read_gene_sets("reactome"))) == (50, 2681)
    assert (gene_symbols(members) == members).mean() > 0.99


def test_weights_are_no_part_of_a_members_name(tmp_path):
    (path := tmp_path / "sets.gmt").write_text("Wnt, 2\t\tTP53,1.0\tMYC,-2e-1\t1,3-diol\t\r\n")
    assert read_gene_sets(path) == {"Wnt, 2": {"TP53", "MYC", "1,3-diol"}}
    with pytest.raises(InputError, match="hallmark"):
        read_gene_sets("kegg")
