"""A fitted model in words, from its record."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from ..preprocessing.settings import Preprocessing
from ..preprocessing.transforms import Transform
from ..words import layers_were, listed
from .state import ModelState


def describe(state: ModelState, shared: Preprocessing) -> Iterator[str]:
    outcome, learners = state.outcome_type, state.with_role("omics")
    names = [fitted.learner.describe(outcome) + fitted.learner.scope for fitted in learners]
    if len(names) > 1:
        prior = "equal" if outcome.has_classes else "weighting by precision"
        yield (
            f"The model pooled {listed(names)}, with weights for the methods and the layers "
            f"learned from held-out scores and shrunk towards {prior}."
        )
    elif names:
        yield f"The model was {names[0]}."
    if any(fitted.learner.scope for fitted in learners):
        yield f"Features were selected by {outcome.terms.selection}."
    if state.alignment is not None and len(state.alignment.batches) > 1:
        yield (
            "Each feature was tested within batches, and ranked by a random-effects meta-analysis "
            "of them (DerSimonian and Laird), which favours effects that agree. Each batch's mean "
            "score was then set by its outcomes and the held-out slope within batches, so that a "
            "batch predicted nothing by itself."
        )
    if state.calibrator.stacking.mixing is not None:
        yield (
            f"The classes were taken as ordered ({' < '.join(map(str, state.classes))}): their "
            "scores were drawn towards a trend as far as held-out scores bore that out, and "
            "prediction sets are ranges."
        )
    for fitted in learners:
        yield from fitted.learner.details(fitted.members, outcome)
        settings = vars(fitted.learner.preprocessing or shared).items()
        if differing := [f"{k} = {v}" for k, v in settings if v != getattr(shared, k)]:
            yield f"For {fitted.name}, the preprocessing differed in {listed(differing)}."


def describe_steps(state: ModelState) -> Iterator[str]:
    """Each step of the fitted pipelines, with the layers and the learners that took it."""
    learners = state.with_role("omics")
    if state.alignment is not None:
        yield from state.alignment.describe()
    aligned = () if state.alignment is None else state.alignment.layers
    fits: dict[tuple[str, str, type], Counter[str]] = defaultdict(Counter)
    positions: dict[type, int] = {}
    for fitted in learners:
        for member in fitted.members:
            for layer, pipeline in member.pipelines.items():
                for position, step in enumerate(pipeline.steps):
                    if isinstance(step, Transform) and layer in aligned:
                        continue
                    fits[fitted.name, layer, type(step)][step.describe()] += 1
                    positions[type(step)] = max(position, positions.get(type(step), 0))
    takers: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for learner, layer, kind in sorted(fits, key=lambda taken: positions[taken[2]]):
        # Inner fits may differ on a borderline layer; most of them are described.
        if phrase := fits[learner, layer, kind].most_common(1)[0][0]:
            takers[phrase].append((learner, layer))
    for phrase, pairs in takers.items():
        names, layers = (list(dict.fromkeys(side)) for side in zip(*pairs, strict=True))
        subject = layers_were(layers)
        if 1 < len(layers) == len({layer for _, layer, _ in fits}):
            subject = "All layers were"
        if set(names) == {learner for learner, layer, _ in fits if layer in layers}:
            yield f"{subject} {phrase}."
        else:
            yield f"For {listed(names)}, {subject[0].lower()}{subject[1:]} {phrase}."
