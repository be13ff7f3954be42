"""The results that a report is about, read once."""

import json
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .. import get
from ..evaluation.metrics import KEY_METRICS
from ..evaluation.verdict import CLINICAL
from ..get._cohort import overview
from ..get.records import Data, class_names, entry
from ..models import Model
from ..preprocessing.settings import Preprocessing


class Analysis:
    """One model's results, and an evaluation of the same target if there is one."""

    def __init__(self, data: Data, key: str, evaluation_key: str) -> None:
        entry(data, key, "layers")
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
        self.scores = get.metrics(data, key).set_index("metric")
        self.held_out = get.held_out(data, key).dropna(subset="prediction")
        self.predictions = get.predictions(data, key)
        self.scored = self.held_out.drop_duplicates("sample")
        used = self.result["covariates"] if "covariate_effects" in self.result else []
        self.covariates = [str(name) for name in used]

    def shares_target(self, key: str) -> bool:
        other = self.data.uns.get(key)
        return isinstance(other, Mapping) and all(
            other.get(field) == self.result[field] for field in ("target", "task")
        )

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
        """None for a comparator, which is not stored."""
        return get.model(self.data, self.key) if "model" in self.result else None

    @cached_property
    def preprocessing(self) -> Preprocessing:
        given = json.loads(self.result["params"]["preprocessing"])
        return Preprocessing(**given or {})

    @cached_property
    def overview(self) -> pd.DataFrame:
        return overview(self.data, self.key, self.preprocessing)

    @property
    def layers(self) -> list[str]:
        """Those that the model uses: a layer may be switched off, or lose all its features."""
        if self.model is not None:
            return [name for name, features in self.model.features_.items() if features]
        usable = self.overview.loc[self.overview["usable"] > 0, "layer"]
        return [name for name in usable if self.preprocessing.of_layer(name)["use"]]

    @property
    def has_opinions(self) -> bool:
        return f"{self.key}_layer_uncertainty" in self.data.obsm

    @property
    def separators(self) -> list[str]:
        found = self.result.get("perfect_separators", pd.DataFrame())
        return [f"{row.feature} ({row.layer})" for row in found.itertuples()]
