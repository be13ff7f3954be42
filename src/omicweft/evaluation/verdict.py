"""An evaluation in plain words."""

from collections.abc import Mapping

from .inference import Bootstrap, Draws


def verdict(bootstrap: Bootstrap, draws: Mapping[str, Draws], comparators: set[str]) -> str:
    """Say whether anything beats chance, and whether the first model beats the `comparators`."""
    first = next(iter(draws))
    if bootstrap.units < 2 or not draws[first]["auc"][0] >= 0:
        return "The held-out patients are too few, or of one class: nothing can be concluded."
    # Each model is another try at beating chance by luck, so each is held to a stricter level.
    level = 1 - 0.05 / len(draws)
    beating = [
        m for m, own in draws.items() if bootstrap.interval("auc", own["auc"], level)[0] > 0.5
    ]
    if not beating:
        return (
            "Nothing beats chance: no model's AUC is clearly above 0.5, so do not use these "
            "predictions or rankings."
        )
    if first not in beating:
        return f"{first} does not clearly beat chance, but {', '.join(beating)} can."
    sentence = f"{first} beats chance (AUC {draws[first]['auc'][0]:.2f})."
    table = bootstrap.comparisons(draws)
    table = table[
        (table["metric"] == "log_loss") & table["versus"].isin(comparators & set(beating))
    ]
    if table.empty:
        return sentence
    clear = table["p"] < 0.05
    if len(better := table["versus"][clear & (table["difference"] > 0)]):
        return f"{sentence} A simpler model does better in log loss: {', '.join(better)}."
    if len(equal := table["versus"][~clear]):
        return (
            f"{sentence} A simpler model does as well, as far as these patients can tell: "
            f"{', '.join(equal)}."
        )
    return f"{sentence} Its log loss is clearly lower than that of every simpler model."
