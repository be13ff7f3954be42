"""The model itself, in words for the methods paragraph."""

from ._analysis import Analysis


def describe_model(analysis: Analysis, task: object) -> list[str]:
    if analysis.model is not None:
        return analysis.model.describe()
    unstored = analysis.result.get("unstored", {})
    return [unstored.get("description", f"The model was the standard method {analysis.name}.")]
