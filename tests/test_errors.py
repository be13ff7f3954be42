import pickle

import pytest

from omicweft.cli._spelling import spell
from omicweft.errors import DataWarning, Function, InputError, Option, warn
from omicweft.from_r._spelling import in_r_words

SPELLINGS = [
    (Option("time"), "`time`", "--time", "`time`"),
    (Option("covariates"), "`covariates`", "--covariate", "`covariates`"),
    (Option("task", "survival"), "task='survival'", "--task survival", 'task = "survival"'),
    (Option("overwrite", True), "overwrite=True", "--overwrite", "overwrite = TRUE"),
    (Option("label_case", "merge", "fix it"), "fix it", "--label-case merge", "fix it"),
    (Function("Model.adapt"), "Model.adapt", "`omicweft adapt`", "ow_adapt()"),
    (Function("pp.snf"), "omicweft.pp.snf", "omicweft.pp.snf", "ow_snf()"),
]


@pytest.mark.parametrize(("name", "python", "shell", "r"), SPELLINGS)
def test_each_interface_spells_names_its_way_and_leaves_users_text(name, python, shell, r):
    column, share = "--task pp.snf {x}", 0.25
    inner = InputError(t"use {name}.")
    error = pickle.loads(pickle.dumps(InputError(t"{column!r} {share:.0%}: {inner}")))
    start = "'--task pp.snf {x}' 25%: use "
    assert str(error) == f"{start}{python}."
    assert error.spelled(spell) == f"{start}{shell}."
    assert in_r_words(error) == f"{start}{r}."


def test_warnings_carry_names_too():
    with pytest.warns(DataWarning, match="Give `time`") as caught:
        warn(t"Give {Option('time')}.")
    assert caught[0].message.spelled(spell) == "Give --time."
