"""Time against score, on all of the suite's tasks and on those that every peer ran."""

from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

OURS, OTHERS = "#0072B2", "#555555"
NAMES = {
    "ensemble": "omicweft",
    "omicweft_0.1.0": "omicweft 0.1.0",
    "glmnet_ridge": "glmnet, ridge",
    "glmnet_elastic": "glmnet, elastic net",
    "diablo_tuned": "tuned DIABLO",
    "flexynesis": "Flexynesis",
}


def draw(scores, path):
    """From a row for each task and method. A method whose time is not known is a line."""
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    methods = scores.groupby("task")["method"].transform("nunique")
    for ax, rows in zip(
        figure.subplots(1, 2), (scores, scores[methods == methods.max()]), strict=True
    ):
        _panel(ax, rows)
    figure.savefig(path, dpi=110)


def _panel(ax, scores):
    tasks = scores["task"].nunique()
    complete = [pair for pair in scores.groupby("method") if len(pair[1]) == tasks]
    for at, (method, rows) in enumerate(sorted(complete, key=lambda p: p[1]["rank_score"].mean())):
        rise = 3 if at % 2 == 0 else -10  # neighbours' names go on opposite sides
        score, seconds = rows["rank_score"].mean(), rows["seconds"].mean(skipna=False)
        name, colour = NAMES.get(method, method), OTHERS if rows["peer"].any() else OURS
        text = {"color": colour, "fontsize": 9, "textcoords": "offset points"}
        if rows["seconds"].isna().any():
            ax.axhline(score, color=colour, linewidth=0.8, linestyle=":")
            ax.annotate(name, (0, score), (4, rise), ("axes fraction", "data"), **text)
        else:
            ax.plot(seconds, score, "o", color=colour)
            ax.annotate(name, (seconds, score), (7, rise), **text)
    ax.set(xscale="log", xlim=(0.5, 600), title=f"{tasks} tasks")
    ax.set(xlabel="seconds for a task's three fits", ylabel="mean AUC or concordance")
    ax.set_xticks([1, 10, 100], ["1", "10", "100"])
    ax.xaxis.set_minor_formatter(NullFormatter())
    ax.margins(y=0.12)
    ax.spines[["top", "right"]].set_visible(False)
