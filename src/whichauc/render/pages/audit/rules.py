"""The release rules: what each missed rule means for the decision, and the step that it calls for."""

import json
import shlex
from collections.abc import Iterator

from whichauc.model.metrics import metric_title
from whichauc.model.results import AuditResult
from whichauc.model.review import Check
from whichauc.render import phrases
from whichauc.render.blocks import Action, Block, Case, Download, Grid, Paragraph, Status
from whichauc.render.pages import models
from whichauc.text import read_toml

_MOST_SHOWN = 6
_RULES = read_toml("render/pages/audit/rules.toml")
_OPEN = _RULES["undecided"]


def _failed(result: AuditResult) -> list[Check]:
    """A failed cross-check is a warning above everything else."""
    return [check for check in result.checks if check.fails and check.kind != "cross_check"]


def problems(result: AuditResult) -> list[str]:
    """For the headline."""
    failed = _failed(result)
    clauses = list(dict.fromkeys(_clause(check, failed, result) for check in failed))
    if len(clauses) < 3:
        return clauses
    kinds = {check.kind for check in failed}
    missed = "a rule" if len(kinds) == 1 else f"{phrases.spelt(len(kinds))} rules"
    who = list(dict.fromkeys(check.model for check in failed if check.model))
    if all(check.model for check in failed):
        return [
            f"{who[0]} misses {missed}"
            if len(who) == 1
            else f"{phrases.listed(who, 3)} each miss a rule or more"
        ]
    return [f"{missed} {phrases.agreeing(kinds, 'is', 'are')} not met"]


def open_points(result: AuditResult) -> list[str]:
    undecided = [check for check in result.checks if check.undecided]
    points = [_OPEN[kind] for check in undecided for kind in check.items or [check.kind] if kind in _OPEN]
    if places := list(dict.fromkeys(_place(check) for check in undecided if check.kind == "no_worse_in")):
        points.append(f"there are too few cases to judge {phrases.listed(places, 3)}")
    return list(dict.fromkeys(points))


def _place(check: Check) -> str:
    return phrases.segment(check.column or "", check.segment)


def _clause(check: Check, failed: list[Check], result: AuditResult) -> str:
    model, champion = check.model or "the model", result.comparison.champion if result.comparison else ""
    if check.obstacle and check.kind != "value_defined":
        return f"a rule cannot be checked for {model}"
    differences = result.comparison.differences if result.comparison else ()
    is_worse = any(each.name == model and each.verdict == "worse" for each in differences)
    if check.metric:
        clause = _RULES[check.kind]["clause"].format(model=model, champion=champion)
        return f"{clause} in {metric_title(check.metric)}"
    if is_worse and check.kind in ("candidate_better", "not_worse_by"):
        return f"{model} is worse than {champion}"
    alike = [each for each in failed if (each.kind, each.model) == (check.kind, check.model)]
    places = phrases.listed(list(map(_place, alike)), 3)
    return str(_RULES[check.kind]["clause"].format(model=model, champion=champion, places=places))


def _finding(check: Check) -> str:
    if check.kind == "sha256" and not check.passed:
        return "The data are not the ones that were agreed on."
    if not check.missed_by or check.kind in ("no_worse_in", "candidate_better"):
        return check.detail
    size = phrases.amount(check.missed_by) if check.kind == "min_positives" else phrases.size(check.missed_by)
    return f"{check.detail} That misses by {size}."


def _steps(check: Check, result: AuditResult) -> list[Action]:
    if check.kind == "no_leak":
        return [
            Action("Find out whether the model could see the outcomes, or the labels came from its scores."),
            Action("If neither is so, write this under [rules] in audit.toml:", check.if_not),
        ]
    if check.kind != "other_reading":
        return [_step(check, result)]
    steps = []
    for lead, lines in (("If so", check.if_so), ("If not", check.if_not)):
        for index, line in enumerate((lines or "").splitlines()):
            steps.append(Action("And:" if index else f"{lead}, write this under [data] in audit.toml:", line))
    return steps


def _step(check: Check, result: AuditResult) -> Action:
    model, comparison = check.model or "the model", result.comparison
    if check.undecided:
        place = json.dumps(f"{check.column}={check.segment or ''}", ensure_ascii=False)
        text = f"The release's owner: test on more cases of {_place(check)}, or accept the risk in [rules]."
        return Action(text, f"accept_undecided = [{place}]")
    if models.cleared(result) and check.kind in ("candidate_better", "not_worse_by"):
        return Action(f"Leave {model} out of the release.")
    if comparison and check.kind in ("candidate_better", "not_worse_by"):
        found = next((each for each in comparison.differences if each.name == check.model), None)
        if found and found.verdict != "worse" and check.kind == "not_worse_by":
            return Action(f"Keep {comparison.champion}, or test on more cases to narrow the range.")
        return Action(models.next_step(comparison, found))
    if check.kind == "sha256":
        now = f'sha256 = "{check.items[0]}"' if check.items else None
        return Action("Find out why they changed. If that was meant, agree on the new data.", now)
    if check.kind == "min_positives":
        return Action(f"Collect more positives{_unless_worse(result)}.")
    return Action(_RULES[check.kind]["step"].format(model=model))


def _unless_worse(result: AuditResult) -> str:
    found = models.best(result.comparison) if result.comparison else None
    return (
        f" for the next candidate: {found.name} is already clearly worse"
        if found and found.verdict == "worse"
        else ""
    )


def unmet(result: AuditResult) -> Iterator[Block]:
    checks = [*_failed(result), *(check for check in result.checks if check.undecided)]
    if result.comparison and (names := models.cleared(result)):
        pair = shlex.join(["--model", result.comparison.champion, "--model", names[0]])
        review = Action(f"To release {names[0]}, review it without the others.", f"whichauc audit ... {pair}")
        yield Status(
            "good",
            "Met",
            f"{phrases.listed(names)} {phrases.agreeing(names, 'meets', 'meet')} every rule.",
            [review],
        )
    for check in checks[:_MOST_SHOWN]:
        if check.undecided:
            yield Status("unsure", "Undecided", _finding(check), _steps(check, result))
        else:
            yield Status("bad", "Not met", _finding(check), _steps(check, result))
    if rest := checks[_MOST_SHOWN:]:
        yield Paragraph(
            f"Also not met or undecided: {phrases.listed([check.name for check in rest], 4, '; ')}."
        )


def met(result: AuditResult) -> Iterator[str]:
    if passed := [check for check in result.checks if check.passed]:
        checks = phrases.agreeing(passed, "release check passes", f"{len(passed):,} release checks pass")
        yield f"The {'other ' if result.exit_code else ''}{checks}."


def every_rule(result: AuditResult) -> Iterator[Block]:
    checks = sorted(result.checks, key=lambda check: (not check.fails, check.passed))
    rows = [
        [check.name, "pass" if check.passed else "undecided" if check.undecided else "FAIL", check.detail]
        for check in checks
    ]
    grid = Grid(("check", "result", "detail"), rows)
    yield from (grid, Download("checks", grid)) if rows else ()


def cases(result: AuditResult) -> Iterator[Case]:
    for check in result.checks:
        if check.passed:
            yield Case("rules", check.name, "passed", [check.detail])
        elif check.kind != "cross_check":
            steps = [step.said for step in _steps(check, result)]
            lines = [_finding(check), *steps, *check.items]
            yield Case("rules", check.name, "skipped" if check.undecided else "failure", lines)
