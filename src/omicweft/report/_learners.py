"""The model itself, in words for the methods paragraph."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from typing import Any

from ..learners.boosting import Boosting
from ..learners.ridge import Ridge
from ..learners.tabular import TabularLearner
from ..learners.teminet import STEPS, TeminetLearner, TeminetMember
from ..models import PSN
from ._analysis import Analysis
from ._tasks import Classes, Task
from ._words import counted, listed


def describe_model(analysis: Analysis, task: Task) -> Iterator[str]:
    model = analysis.model
    if model is None:
        kind = "classifier" if isinstance(task, Classes) else "method"
        yield f"The model was the standard {kind} {analysis.name}."
        return
    if isinstance(model, PSN):
        yield from _psn(model, task)
        return
    learners = model.learners()
    teminet = next((own for own in learners if isinstance(own, TeminetLearner)), None)
    parts = ["TEMINET (Luo et al., Int. J. Mol. Sci. 25:1655, 2024)"] * (teminet is not None)
    parts += [_tabular(own, task) for own in learners if isinstance(own, TabularLearner)]
    if len(parts) > 1:
        prior = "equal" if isinstance(task, Classes) else "weighting by precision"
        yield (
            f"The model pooled {listed(parts)}, with weights for the methods and the layers "
            f"learned from held-out scores and shrunk towards {prior}. Each method selected "
            f"features by {task.selection}."
        )
    else:
        yield f"The model was {listed(parts) or analysis.name}."
    if teminet is not None:
        members = [m for committee in model.fit_.committees for m in committee.members]
        yield from _teminet(teminet, [m for m in members if isinstance(m, TeminetMember)], task)
        shared = asdict(analysis.preprocessing)
        own = [f"{k} = {v}" for k, v in asdict(teminet.preprocessing).items() if v != shared[k]]
        if own:
            yield f"TEMINET's preprocessing differed from the other methods' in {listed(own)}."


def _tabular(learner: TabularLearner, task: Task) -> str:
    method = learner.method
    if isinstance(method, Boosting):
        name = (
            f"boosted trees (XGBoost, {method.rounds} rounds of depth {method.depth}{task.trees})"
        )
    else:
        name = task.ridge if isinstance(method, Ridge) else type(method).__name__
    return f"{name} on up to {_by_layer(learner.selection.n_features)} features of each layer"


def _teminet(learner: TeminetLearner, members: list[TeminetMember], task: Task) -> Iterator[str]:
    design, graphs = learner.architecture, [own for m in members for own in m.graphs]
    kept = _range(len(own.features) for m in members for own in m.preprocessors.values())
    selected = f"TEMINET kept {kept} features of each layer, ranked by {task.selection}"
    if design.heads:
        package = "the WGCNA package" if graphs[0].backend == "r" else "the method of WGCNA"
        correlation = "Pearson" if learner.correlation == "pearson" else "biweight"
        yield (
            f"{selected}, and linked them by {package} ({learner.network} network of "
            f"{correlation} correlations, power {_range(g.power for g in graphs)}, adjacency above "
            f"{_range(g.threshold for g in graphs)})."
        )
    else:
        yield f"{selected}, and used no graph attention."
    stages = [
        f"{counted(len(design.heads), 'level')} of graph attention ({listed(design.heads)} heads)"
    ] * bool(design.heads)
    stages += [f"dense layers of {listed(design.hidden)} units"] * bool(design.hidden)
    if design.fusion != "trust":
        fused = "their outputs joined in one network"
    elif isinstance(task, Classes):
        fused = "their opinions fused by Dempster's rule"
    else:
        fused = "their scores then weighted by their precision on held-out patients"
    length = (
        f"at least {STEPS} steps" if learner.epochs is None else counted(learner.epochs, "epoch")
    )
    yield (
        f"Each layer's encoder had {listed(stages) or 'no hidden stage'}, and the encoders were "
        f"trained{task.loss} for {length} at a learning rate of {learner.learning_rate:g}, with "
        f"{fused}."
    )


def _psn(model: PSN, task: Task) -> Iterator[str]:
    measures = {"centrality": "centralities", "modularity": "modules"}
    learner = "a neural network" if model.classifier == "network" else model.classifier
    learner = learner.replace("_", " ")
    yield (
        "The model described patients by their "
        f"{measures.get(model.features, 'centralities and modules')} in patient similarity "
        "networks (after Sci. Rep. 12, 2022, doi:10.1038/s41598-022-19019-5), built from the "
        f"features with a {task.rank_test} q below {model.fdr:g} (at least "
        f"{_by_layer(model.min_features)} and at most {_by_layer(model.max_features)} in a layer)."
    )
    fused = "networks were fused by SNF" if model.fusion == "network" else "measures were pooled"
    eliminated = ", with feature elimination" * (model.eliminate or model.features == "abridged")
    role = "classifier" if isinstance(task, Classes) else "learner"
    trained = f" trained{task.loss}" * bool(task.loss)
    yield f"The layers' {fused}, and the {role} was {learner}{trained}{eliminated}."
    yield (
        "The networks also held the patients to be scored, without their outcomes."
        if model.transductive
        else f"A patient to be scored took the measures of up to {model.n_neighbors} of the "
        "nearest training patients."
    )


def _by_layer(setting: Any) -> str:
    return _range(setting.values() if isinstance(setting, Mapping) else [setting])


def _range(values: Iterable[float]) -> str:
    found = sorted(values)
    return " to ".join(dict.fromkeys(f"{value:,g}" for value in (found[0], found[-1])))
