"""The fitted stage between a new site's data and a frozen model."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from ..data.cohort import Cohort
from ..errors import InputError, examples, warn
from ..guard.expectation import Expectation
from ..guard.names import known_layers, matched, with_zeros
from ..preprocessing.settings import Preprocessing
from ..storage import stored
from .batches import Alignment, LayerAlignment, labels_of, warn_of_losses
from .site import SiteLayer, has_moved, on_training_scale

ADVISED_PATIENTS = 30
_FAINT_STRUCTURE = 0.1


@stored("adaptation")
@dataclass(frozen=True, eq=False)
class Adaptation:
    """What was learned from a site's reference patients."""

    layers: dict[str, SiteLayer]
    """Those that could be adapted."""
    alignment: Alignment
    as_scores: list[str]
    """The layers that the learners take as normal scores, having been trained on batches."""
    labelled: int = 0
    recalibration: dict[str, tuple[float, float]] = field(default_factory=dict)
    """Each metric before and, cross-fitted, after."""

    @classmethod
    def fit(
        cls,
        reference: Cohort,
        expectations: Mapping[str, Expectation],
        trained: Alignment | None,
        preprocessing: Preprocessing,
    ) -> Self:
        """A layer that cannot be adapted is left out, with a warning, unless none can."""
        reference = known_layers(reference, expectations)
        labels, layers, maps, refused = labels_of(reference), {}, {}, {}
        for name, given in reference.layers.items():
            expectation = expectations[name]
            if expectation.profile is None or not given.present.any():
                continue
            known = None if trained is None else trained.layers.get(name)
            anchors = [] if known is None else known.anchors
            try:
                site = SiteLayer.fit(given, expectation, anchors)
            except InputError as reason:
                refused[name] = reason
                continue
            layer = with_zeros(given.renamed(site.names), expectation)
            if known is not None or has_moved(layer, expectation):
                floored = list(expectation.profile.scores.transform.floor_features)
                plan = known or LayerAlignment(expectation.features, [], floored, {})
                maps[name] = plan.fitted(layer, labels, preprocessing)
                scores = maps[name].apply(layer, labels).named(expectation.features)
                site = replace(site, structure=expectation.profile.structure_kept(scores))
            if not site.structure:
                refused[name] = InputError(
                    "has features that do not vary together as those of the same names did in "
                    "training, which no change of scale mends: check that the names go with "
                    "their rows, and that it is the same kind of sample"
                )
                del maps[name]
            else:
                layers[name] = site
        _report(layers, refused)
        return cls(
            layers, Alignment.of(reference, maps), [] if trained is None else [*trained.layers]
        )

    def apply(self, cohort: Cohort, expectations: Mapping[str, Expectation]) -> Cohort:
        """The site's patients as the model can use them, each alone."""
        used = {name for name, known in expectations.items() if known.features}
        if unseen := sorted(used.intersection(cohort.layers).difference(self.layers)):
            warn(f"The model was not adapted to the layer {examples(unseen)}, and leaves it out.")
        cohort = cohort.only(self.layers)
        named = {n: layer.renamed(self.layers[n].names) for n, layer in cohort.layers.items()}
        made_up = {name: site.made_up for name, site in self.layers.items()}
        cohort = matched(replace(cohort, layers=named), expectations, self.alignment.read, made_up)
        aligned = self.alignment.apply(cohort)
        warn_of_losses(cohort, aligned)
        layers = {}
        for name, layer in aligned.layers.items():
            profile = expectations[name].profile
            assert profile is not None
            if layer.aligned and name not in self.as_scores:
                layer = on_training_scale(layer, profile)
            layers[name] = self.layers[name].completed(layer, profile)
        return replace(aligned, layers=layers)

    def site_names(self, layer: str, features: list[str]) -> list[str]:
        """Those of the model's features that the site measures, as it spells them."""
        if (site := self.layers.get(layer)) is None:
            return []
        theirs, made_up = {ours: name for name, ours in site.names.items()}, set(site.made_up)
        return [theirs.get(key, key) for key in features if key not in made_up]

    def table(self, expectations: Mapping[str, Expectation]) -> pd.DataFrame:
        rows = []
        for name, site in self.layers.items():
            features, aligned = expectations[name].features, self.alignment.layers.get(name)
            kinds = {m.scores.transform.kind for m in aligned.maps.values()} if aligned else set()
            rows.append(
                {
                    "layer": name,
                    "patients": site.patients,
                    "features": len(features),
                    "matched": len(features) - len(site.made_up),
                    "renamed": int(np.isin(list(site.names.values()), features).sum()),
                    "made_up": len(site.made_up),
                    "recovered": site.recovered,
                    "structure": site.structure,
                    "aligned": aligned is not None,
                    "taken_as": ", ".join(sorted(kinds)) or "as in training",
                }
            )
        return pd.DataFrame(rows)


def _report(layers: Mapping[str, SiteLayer], refused: Mapping[str, InputError]) -> None:
    if not layers:
        for name, reason in refused.items():
            raise InputError(f"Layer {name!r} {reason}.")
        raise InputError("The data have no values in any layer that the model uses.")
    for name, reason in refused.items():
        warn(f"The adapted model leaves out the layer {name!r}, which {reason}.")
    for name, site in layers.items():
        if site.structure < _FAINT_STRUCTURE:
            warn(
                f"The features of layer {name!r} hardly vary together as they did in training: "
                "validate the adapted model on labelled patients before relying on it."
            )
        if site.made_up:
            warn(
                f"Layer {name!r} lacks {len(site.made_up)} of the model's features "
                f"({examples(site.made_up)}). They are inferred from the others, and the layer "
                f"keeps about {site.recovered:.0%} of what it tells."
            )
    if (fewest := min(site.patients for site in layers.values())) < ADVISED_PATIENTS:
        warn(
            f"With {fewest} reference patients the order of new patients is sound, but their "
            f"probabilities are rough: bring {ADVISED_PATIENTS} or more, with the usual outcomes."
        )
