"""Putting the page together."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from ..atomic import replacing
from ..get.records import Data, remembering
from . import _answer, _methods, _svg
from ._analysis import Analysis, analysis_of
from ._blocks import Text
from ._files import check_replaceable
from ._html import Renderer, View, failure, templates
from ._sections import sections
from ._tasks import Task, task_of


@remembering()
def write(
    data: Data,
    path: str | os.PathLike[str],
    *,
    key: str = "ensemble",
    evaluation_key: str = "evaluation",
    figures: str | os.PathLike[str] | None = None,
) -> list[Path]:
    """Write a model's results as one HTML file that opens offline.

    The page leads with the answer in plain words, and with any serious finding. Figures,
    searchable tables, each patient's reasons and the Methods follow. What has not been computed
    is left out, and a part that cannot be drawn says so. Unless the model beats chance, and does
    so from the omics alone, no feature is shown as a marker. The page names patients by their IDs.

    Parameters
    ----------
    data
        A MuData or an AnnData, after :func:`omicweft.tl.ensemble` or its like.
    path
        The file. An earlier one is replaced only once the new one is whole.
    key
        The model's key, or that of :func:`omicweft.tl.validate`.
    evaluation_key
        The key of :func:`omicweft.tl.evaluate`. Its models are shown beside this one if it exists
        and has the same outcome and covariates.
    figures
        A folder in which each figure is also written, as ``NAME.svg`` with its data as
        ``NAME.csv``. Earlier figures are replaced, but no file that omicweft did not write.

    Returns
    -------
    The files that were written, the page first.

    Examples
    --------
    >>> ow.report.write(mdata, "report.html", figures="figures")  # doctest: +SKIP
    """
    analysis = analysis_of(data, key, evaluation_key)
    task, renderer = task_of(analysis), Renderer(data)

    def attempt[T](
        part: Callable[[Analysis, Task], Iterable[T]], what: str, notice: Callable[[str], T]
    ) -> list[T]:
        """All that `part` yields. One part's failure must not cost a long run its report."""
        found: list[T] = []
        try:
            found.extend(part(analysis, task))
        except Exception as error:
            found.append(notice(failure(what, error)))
        return found

    shown: list[View] = []
    findings: list[tuple[str, str]] = []
    methods = {
        topic: attempt(part, "Part of the Methods", str) for topic, part in _methods.PARTS.items()
    }
    with _svg.style():
        for name, section in sections().items():
            title = f"“{section.title}”"
            blocks = attempt(section.blocks, title, lambda text: Text(text, warning=True))
            if blocks and shown and shown[-1]["title"] == section.title:
                shown[-1]["blocks"] += blocks
            elif blocks:
                shown.append({**vars(section), "name": name, "blocks": blocks})
            serious = attempt(section.findings, f"The findings of {title}", str)
            findings += [(text, shown[-1]["name"] if blocks else "") for text in serious]
            methods[section.topic] += attempt(section.methods, f"The methods of {title}", str)
        for view in shown:
            view["blocks"] = list(renderer.views(view["blocks"]))
    template = templates().get_template("page.html")
    page = template.render(
        analysis=analysis,
        answer=_answer.answer(analysis, task, doubtful=bool(findings)),
        findings=findings,
        sections=shown,
        methods={topic: " ".join(sentences) for topic, sentences in methods.items() if sentences},
    )
    files = {Path(path): page.encode(errors="replace")}
    if figures is not None:
        saved = {Path(figures, name): content for name, content in renderer.files.items()}
        check_replaceable(saved)
        files |= saved
    for file, content in files.items():
        with replacing(file) as scratch:
            scratch.write_bytes(content)
    return list(files)
