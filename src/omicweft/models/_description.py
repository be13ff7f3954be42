"""A fitted model in words, from its record."""

from collections.abc import Iterator

from ..preprocessing.settings import Preprocessing
from ..words import listed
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
    for fitted in learners:
        yield from fitted.learner.details(fitted.members, outcome)
        settings = vars(fitted.learner.preprocessing or shared).items()
        if differing := [f"{k} = {v}" for k, v in settings if v != getattr(shared, k)]:
            yield f"For {fitted.name}, the preprocessing differed in {listed(differing)}."
