"""What XGBoost, LightGBM, CatBoost and Keras print while they train, amid any other output."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from whichauc.errors import InputError
from whichauc.model.claim import Claim
from whichauc.reported.export import Export, Origin
from whichauc.reported.histories import Series, from_series

_VALUE = r"(-?\d+(?:\.\d*)?(?:e[-+]\d\d)?|-?nan|-?inf)(?![\w.])"
_COLOURS = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")
_ROUND = re.compile(r"\[(\d{1,9})\]\s+(?=\w)")
_XGBOOST = re.compile(rf"(?<![\w.@=-])(\w[\w.]*-[\w.@=-]+):{_VALUE}")
_LIGHTGBM = re.compile(rf"(?<![\w.-])((?:[^\W\d][\w.-]* ){{0,3}}[\w.-]+'s \w[\w@ -]{{0,60}}): {_VALUE}")
_CATBOOST = re.compile(r"\b(\d{1,9}):\s+(?=(?:learn|test): )")
_CATBOOST_SET = re.compile(rf"\b(learn|test\d*|best): {_VALUE}")
_EPOCH = re.compile(r"\bEpoch (\d{1,9})/\d+")
_KERAS_BAR = re.compile(r"\b(\d+)/(\d+)\b.{0,80}?\b\d+s\b")
_KERAS = re.compile(rf" - (\w[\w/@.-]*): {_VALUE}")


@dataclass
class _Round:
    step: int
    shown: dict[str, str]
    line: int
    # Printed once more when training has stopped.
    is_best: bool = False
    on_training_data: set[str] = field(default_factory=set)


def read(text: str, export: Export) -> list[Claim] | None:
    # CloudWatch writes a tab as #011.
    lines = re.split(r"[\r\n]", _COLOURS.sub("", text).replace("\b", "").replace("#011", "\t"))
    trainings = [
        (tool, rounds)
        for tool, parse in _TOOLS.items()
        for rounds in _trainings(_complete(list(parse(lines, export)), len(lines) - 1, export))
    ]
    if not trainings:
        return None
    found = []
    for count, (tool, rounds) in enumerate(sorted(trainings, key=lambda each: each[1][0].line), 1):
        origin = Origin(f"training {count}", is_run=True) if trainings[1:] else Origin()
        for metric in dict.fromkeys(name for each in rounds for name in each.shown):
            having = [each for each in rounds if metric in each.shown]
            series = Series(metric, origin, [each.step for each in having], tool=tool)
            series.texts = [each.shown[metric] for each in having]
            series.significant = 6 if tool == "lightgbm" else None
            series.on_training_data = metric in having[0].on_training_data
            found.append(series)
    return from_series(found, export)


def _boosted(field: re.Pattern[str]) -> Callable[[list[str], Export], Iterator[_Round]]:
    def parse(lines: list[str], export: Export) -> Iterator[_Round]:
        announced = -9
        for index, line in enumerate(lines):
            if "est iteration" in line:
                announced = index
            elif (start := _ROUND.search(line)) and (shown := dict(field.findall(line, start.end()))):
                if re.search(r"\d ?\+ ?\d", line[start.end() :]):
                    export.note(
                        f"The values in {export.file} are means over the folds of a cross-validation."
                    )
                yield _Round(int(start[1]), shown, index, is_best=index - announced <= 2)
                announced = -9

    return parse


def _catboost(lines: list[str], export: Export) -> Iterator[_Round]:
    best = judged = None
    before = (-1, 0.0)
    for index, line in enumerate(lines):
        if (start := _CATBOOST.search(line)) and (shown := dict(_CATBOOST_SET.findall(line, start.end()))):
            so_far, tests = shown.pop("best", None), [name for name in shown if name != "learn"]
            is_whole = so_far and tests and ")" in line[start.end() :]
            now = (int(start[1]), float(so_far or 0)) if is_whole else before
            if is_whole and (now[1] < float(shown[tests[-1]]) or (now[0] > before[0] and now[1] < before[1])):
                raise InputError(
                    f"In {export.file} the best value is the lowest, so CatBoost printed a loss. "
                    "Train with eval_metric='PRAUC', or give the folder catboost_info."
                )
            export.note(
                f"CatBoost does not print its metric's name. {export.file} was read as if it were PRAUC."
            )
            yield _Round(int(start[1]), {f"{name} PRAUC": text for name, text in shown.items()}, index)
            before, judged = now, f"{tests[-1]} PRAUC" if tests else None
        elif found := re.search(rf"\bbestTest = {_VALUE}", line):
            best = found[1]
        elif best and judged and (found := re.search(r"\bbestIteration = (\d{1,9})\b", line)):
            yield _Round(int(found[1]), {judged: best}, index, is_best=True)


def _keras(lines: list[str], export: Export) -> Iterator[_Round]:
    """A progress bar shows an epoch's figures many times over, and the validation's only in the end."""
    epoch, pending = None, None
    for index, line in enumerate(lines):
        if "Epoch " in line and (found := _EPOCH.search(line)):
            yield from filter(None, [pending])
            epoch, pending = int(found[1]), None
        if (
            " - " not in line
            or not (bar := _KERAS_BAR.search(line))
            or not (shown := dict(_KERAS.findall(line)))
        ):
            continue
        validated = {name for name in shown if name.startswith("val_")}
        if epoch is not None and (validated or bar[1] == bar[2]):
            pending = _Round(epoch, shown, index, on_training_data=set(shown) - validated)
            if validated:
                yield pending
                epoch = pending = None
        elif bar[1] == bar[2]:  # model.evaluate
            yield _Round(0, shown, index)
    yield from filter(None, [pending])


_TOOLS = {
    "xgboost": _boosted(_XGBOOST),
    "lightgbm": _boosted(_LIGHTGBM),
    "catboost": _catboost,
    "keras": _keras,
}


def _complete(rounds: list[_Round], last_line: int, export: Export) -> list[_Round]:
    """Without a last line that stops short of the one before it: 0.34 may be the start of 0.34242."""
    if len(rounds) > 1 and rounds[-1].line == last_line and rounds[-1].step:
        shown, before = rounds[-1].shown, rounds[-2].shown
        name = list(shown)[-1]
        if (len(shown) < len(before) and not rounds[-1].is_best) or len(shown[name]) < len(
            before.get(name, "")
        ):
            export.note(
                f"{export.file} ends in the middle of a line, so it was read up to step {rounds[-2].step}."
            )
            return rounds[:-1]
    return rounds


def _trainings(rounds: list[_Round]) -> list[list[_Round]]:
    """Where the steps start again, another training begins."""
    trainings: list[list[_Round]] = []
    previous = None
    for each in rounds:
        if previous and (previous.step, previous.shown) == (each.step, each.shown) and not each.is_best:
            continue  # a logger with two handlers
        if not previous or previous.is_best or (each.step <= previous.step and not each.is_best):
            trainings.append([])
        if not (each.is_best and any(other.step == each.step for other in trainings[-1])):
            trainings[-1].append(each)
        previous = each
    return trainings
