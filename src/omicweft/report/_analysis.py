"""The results that a report is about, read once."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .. import get
from ..evaluation.metrics import KEY_METRICS
from ..evaluation.verdict import CLINICAL
from ..get.measurements import preprocessing_of, truths
from ..get.records import Data, class_names, entry
from ..models import Model


def analysis_of(data: Data, key: str, evaluation_key: str) -> Analysis:
    if isinstance(record := data.uns.get(key), Mapping) and "validated" in record:
        return Validation(data, key, key)
    entry(data, key, "layers")
    return Analysis(data, key, evaluation_key)


class Analysis:
    """One model's results, and an evaluation of the same target if there is one."""

    is_validation = False

    def __init__(self, data: Data, key: str, evaluation_key: str) -> None:
        self.data, self.key = data, key
        self.name = str(entry(data, key, "models")[0])
        self.result: Mapping[str, Any] = data.uns[key]
        self.target = str(self.result["target"])
        self.task = str(self.result["task"])
        self.key_metrics = KEY_METRICS[self.task]
        self.classes = class_names(data, key)
        alike = self.shares_target(evaluation_key) and all(
            np.array_equal(data.uns[evaluation_key].get(field, []), self.result.get(field, []))
            for field in ("time", "times", "covariates")
        )
        self.evaluation_key = evaluation_key if alike else key
        self.evaluation: Mapping[str, Any] = data.uns[self.evaluation_key]
        scores, held_out = get.metrics(data, key), get.held_out(data, key)
        self.scores = scores[scores["model"] == self.name].set_index("metric")
        self.held_out = held_out[held_out["model"] == self.name].dropna(subset="prediction")
        self.scored = self.held_out.drop_duplicates("sample")

    def shares_target(self, key: str) -> bool:
        other = self.data.uns.get(key)
        return isinstance(other, Mapping) and all(
            other.get(field) == self.result[field] for field in ("target", "task")
        )

    @property
    def params(self) -> Mapping[str, Any]:
        """The model's settings."""
        return self.result["params"]

    @cached_property
    def predictions(self) -> pd.DataFrame:
        return get.predictions(self.data, self.key)

    @property
    def truths(self) -> pd.DataFrame:
        return truths(self.data, self.key)

    @property
    def covariates(self) -> list[str]:
        """Those that the model uses."""
        used = "covariate_effects" in self.result
        return [str(name) for name in self.result["covariates"]] if used else []

    @property
    def others(self) -> list[str]:
        """The other models of the evaluation."""
        return [str(name) for name in self.evaluation["models"] if name != self.name]

    @property
    def rivals(self) -> list[str]:
        """The others, less those that only show what the omics and the covariates do alone."""
        first = self.evaluation["models"][0]
        parts = (CLINICAL, f"{first}_omics") if "added_value" in self.evaluation else ()
        return [name for name in self.others if name not in parts]

    @property
    def beats_chance(self) -> bool:
        """By the model's verdict and the evaluation's, which allows for its many tries."""
        return bool(self.result["beats_chance"][0]) and not self._doubted(self.name)

    def _doubted(self, model: str) -> bool:
        return model in self.evaluation["models"][~self.evaluation["beats_chance"]]

    @cached_property
    def added_value(self) -> pd.DataFrame | None:
        """By metric and inputs; None without covariates."""
        if not len(self.result.get("added_value", ())):
            return None
        return get.added_value(self.data, self.key).set_index(["metric", "inputs"])

    @property
    def omics_beat_chance(self) -> bool:
        """Covariates may carry a model whose features are all noise."""
        found = self.beats_chance and bool(self.result["omics_beat_chance"])
        return found and not self._doubted(f"{self.name}_omics")

    @cached_property
    def markers(self) -> pd.DataFrame | None:
        """The features that the model uses, best first; None unless they count as findings."""
        if not (self.omics_beat_chance and "attribution" in self.result):
            return None
        table = get.biomarkers(self.data, self.key)
        used = table[table["higher_in"].notna()]
        return used if len(used) else None

    @cached_property
    def model(self) -> Model | None:
        """None for one that is not stored, such as a comparator."""
        return get.model(self.data, self.key) if "model" in self.result else None

    @cached_property
    def overview(self) -> pd.DataFrame:
        return get.layer_overview(self.data, self.key)

    @cached_property
    def layers(self) -> list[str]:
        """Those that the model uses: a layer may be switched off, or lose all its features."""
        if self.model is not None:
            return [name for name, features in self.model.features_.items() if features]
        settings = preprocessing_of(self.data, self.key)
        usable = self.overview.loc[self.overview["usable"] > 0, "layer"]
        return [name for name in usable if settings.of_layer(name)["use"]]

    @property
    def has_opinions(self) -> bool:
        return f"{self.key}_layer_uncertainty" in self.data.obsm


class Validation(Analysis):
    """A stored model's results on another cohort, whose measurements need not be in the data."""

    is_validation = True

    @property
    def params(self) -> Mapping[str, Any]:
        return self.result["validated"]

    @cached_property
    def predictions(self) -> pd.DataFrame:
        outcome = ["truth", "time", "entry", "competing"]
        return self.scored.drop(columns=["model", "repeat", *outcome], errors="ignore")

    @property
    def truths(self) -> pd.DataFrame:
        return self.scored.set_index("sample").filter(["truth", "time", "competing"])

    @property
    def covariates(self) -> list[str]:
        return [str(name) for name in self.params["covariates"]]

    @cached_property
    def layers(self) -> list[str]:
        return [str(name) for name in self.params["layers"]]

    @property
    def rivals(self) -> list[str]:
        return []
