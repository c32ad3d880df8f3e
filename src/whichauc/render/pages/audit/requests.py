"""What to ask for when a source is not settled."""

import shlex

from whichauc.model.findings import Request
from whichauc.render import phrases
from whichauc.render.blocks import Action
from whichauc.render.pages.audit.views import SourceView

_AGAIN = "whichauc audit ..."


def cheapest_first(view: SourceView) -> list[Action]:
    """Results of the first release name none. Where the count fits and the value not, the rows differ."""
    source = view.source
    wanted = source.ask_for or (("digits",) if source.decimals_needed else ("export", "code"))
    if source.hints and source.hints.same_count:
        wanted = "export", *(each for each in wanted if each != "export")
    return [_request(each, view) for each in wanted]


def _request(wanted: Request, view: SourceView) -> Action:
    file, decimals = view.result.record.population.file, view.source.decimals_needed
    digits = phrases.count(decimals, "decimal") if decimals else "more decimals"
    if wanted == "row_count" and len(view.source.numbers) > 1:
        ask = "Ask its owner how many rows each number covers, and give those as `rows` beside the numbers."
        return Action(ask)
    text, command = {
        "row_count": (
            "Ask its owner how many rows it covers.",
            f"{_AGAIN} {shlex.quote(view.name + ':rows=N')}",
        ),
        "digits": (f"Ask its owner for the number with {digits}.", None),
        "series": ("Ask its owner for its numbers day by day.", f"{_AGAIN} --reported SERIES.csv"),
        "export": (
            "Ask its owner for the rows that it covers.",
            f"whichauc diff {shlex.quote(file) if '.' in file else 'OURS.csv'} THEIRS.csv",
        ),
        "code": ("Ask its owner for the code or query behind it.", "whichauc identify FILE.py:FUNCTION"),
        "probe": (
            "Run it on the probe, a small test file that tells the formulas apart.",
            "whichauc probe --out probe.csv",
        ),
        "probe_segments": (
            "Run it on each of the three parts of a longer probe.",
            "whichauc probe --parts --out probe.csv",
        ),
        "other_days": (
            "Add the predictions of the days that were not judged, or export only this file's days.",
            None,
        ),
        "every_round": (
            "Ask its owner for a log of every round: the saved model's may be one that this log skips.",
            f"{_AGAIN} --reported LOG",
        ),
        "history": ("Ask its owner for the training log.", f"{_AGAIN} --reported LOG"),
    }[wanted]
    return Action(text, command)
