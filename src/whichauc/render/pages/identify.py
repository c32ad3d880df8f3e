"""What someone's code computes, and the smallest case that shows it."""

import shlex
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal

from whichauc.model.definition import Definition
from whichauc.model.identify import Counterexample, IdentifyResult, Worth
from whichauc.render.blocks import (
    Action,
    Answer,
    Block,
    Bullets,
    Case,
    Code,
    Download,
    Facts,
    Grid,
    Numeral,
    Page,
    Paragraph,
    Section,
)
from whichauc.render.pages import formulas
from whichauc.render.phrases import listed, printable, sentence, signed, value
from whichauc.text import counted

_MOST_RUNS = 12
_PLAINER = {"ties in any order": "when scores tie, its answer changes with the order of the rows"}
_WEIGHTED = "with row weights"
_OUTCOMES: dict[int, Literal["passed", "failure", "skipped"]] = {0: "passed", 1: "failure", 3: "skipped"}


def page(result: IdentifyResult) -> Page:
    said = [headline(result), *result.doubts, *_explanation(result), *_case(result)]
    behaviours = [each for each in result.behaviours if not any(each in line for line in said)]
    setup = [each for each in result.setup if each not in result.untested]
    return Page(
        kind="Code check",
        subject=result.code,
        tone="unsure" if result.exit_code == 3 or _is_open(result) else "bad" if result.exit_code else "good",
        headline=_in_plain_words(result),
        sections=[
            Section("first", None, _first(result)),
            Section("main", "What the trials found", _found(result)),
            Section("main", "How it behaves", [Bullets(behaviours)] if behaviours else []),
            Section("details", "The calculation", _details(result)),
        ],
        context=[_extent(result), *setup, *(result.worth.notes if result.worth else ())],
        cases=[
            Case("code", result.code, _OUTCOMES[result.exit_code], [*said, *result.untested, *behaviours])
        ],
        csv="counterexample",
        names=[result.code],
        version=result.version,
    )


def reason(result: IdentifyResult) -> str:
    """On one line, for a failed assertion."""
    return printable(" ".join([headline(result), *result.doubts, *_case(result)]))


def _is_open(result: IdentifyResult) -> bool:
    """Whether the trials ended before they showed anything wrong, or never reached the formula."""
    was_cut_short = not result.finished and result.agreed == result.trials - 1
    return not (result.largest and result.understood) or was_cut_short


def _is_right(result: IdentifyResult) -> bool:
    """The formula, whatever else the code does."""
    return result.exit_code != 1 and result.understood


def _is_reversed(result: IdentifyResult) -> bool:
    return result.slip_kind == "reversed-scores"


def _in_plain_words(result: IdentifyResult) -> str:
    if _is_right(result) and result.doubts:
        return "The formula is right, but the number may still be wrong."
    if _is_right(result):
        subject = "The formula" if result.untested else "This code"
        return f"{subject} is right: it computes {result.expect_title}."
    if not result.understood:
        part = "the call" if result.call_example else "it"
        return f"This code could not be checked: {part} was not understood."
    if _is_open(result):
        return "This code could not be checked in full."
    if _is_reversed(result):
        return "This code ranks the scores the other way round, which is right only if that is meant."
    return f"This code does not {'always ' if result.agreed else ''}give the right number."


def headline(result: IdentifyResult) -> str:
    expected = result.expect_title
    if _is_right(result):
        return f"The formula is {expected}." if result.doubts or result.untested else f"This is {expected}."
    if not result.largest:
        return "Unknown: the code gave no number."
    if not result.understood:
        return (
            "Unknown: the trials may not have reached the code as real rows do, so its numbers show nothing."
        )
    if _is_open(result):
        return f"Unknown: it gave {expected} on every trial that it finished, but it did not finish them all."
    if not result.title and result.agreed == result.trials:
        return f"Not always {expected}: it is right on plain rows only."
    if not result.title:
        return f"Not {expected}, and no known calculation fits every trial."
    found, wanted = (set(each.split(", ")) for each in (result.title, expected))
    if not wanted - {_WEIGHTED} <= found:
        return f"Not {expected}: {f'{result.slip}, in' if result.slip else 'it is'} {result.title}."
    # The same formula: say only what differs.
    settings = [_PLAINER.get(each, each) for each in result.title.split(", ") if each not in wanted]
    return f"Not {expected}: {'; '.join(filter(None, [result.slip, *settings])) or 'weights do not count'}."


def _explanation(result: IdentifyResult) -> Iterator[str]:
    if result.slip_explanation:
        yield result.slip_explanation
    elif result.exit_code == 1 and result.definition and result.plain:
        found, wanted = map(Definition.parse, (result.definition, result.expect))
        if (found.area, found.start) != (wanted.area, wanted.start):
            yield f"It {result.plain[0].lower()}{result.plain[1:]}" if found.area != "step" else result.plain
        if found.ties and not wanted.ties:
            order = "" if found.ties == "negatives-first" else ", so the result depends on row order"
            yield f"Tied scores are taken one row at a time{order}."


def _case(result: IdentifyResult) -> Iterator[str]:
    """The smallest case, or else the first thing that went wrong."""
    if case := result.counterexample:
        rows = f"labels {_runs(case.labels)} with scores {_runs(case.scores)}"
        rows += f" and weights {_runs(case.weights)}" if case.weights else ""
        if "..." in rows:
            rows = f"{len(case.labels):,} rows (--csv writes them)"
        got, expected = _apart(case, result.percent)
        yield f"Smallest case: {rows} {case.problem or f'gives {got}'}; it should give {expected}."
    elif not _is_right(result):
        yield from result.behaviours[:1]


def _runs(cells: Sequence[float | None]) -> str:
    texts = ["NULL" if cell is None else repr(cell).removesuffix(".0") for cell in cells]
    if len(texts) > _MOST_RUNS:
        runs = [(text, len(list(same))) for text, same in groupby(texts)]
        texts = [text if times == 1 else f"{text} ({times:,} times)" for text, times in runs]
    return ", ".join(texts) if len(texts) <= _MOST_RUNS else "..."


def _apart(case: Counterexample, percent: bool) -> tuple[str, str]:
    """Both numbers, with enough digits to differ."""
    expected, unit = (case.expected * 100, "%") if percent else (case.expected, "")
    if case.got is None:
        return "no value", f"{round(expected, 4)}{unit}"
    digits = next((each for each in range(4, 12) if round(case.got, each) != round(expected, each)), 12)
    return f"{round(case.got, digits)}{unit}", f"{round(expected, digits)}{unit}"


def _worth(worth: Worth) -> str:
    where = f"On {worth.file} ({counted(worth.rows, 'row')})"
    if worth.got is None:
        return (
            f"{where} it {worth.problem or 'gives no value'}; the expected value is {value(worth.expected)}."
        )
    gap = f": a difference of {signed(worth.difference, 6)}" if worth.difference is not None else ""
    return f"{where} it gives {value(worth.got)}, and the expected value is {value(worth.expected)}{gap}."


def _answers(result: IdentifyResult) -> Iterator[Answer]:
    worth = result.worth
    said = f"It was right in {result.agreed:,} of {counted(result.trials, 'trial')} on made-up cases."
    if not result.understood:
        yield Answer(
            "Can we rely on it?", "It may be right: the trials show nothing either way.", "Cannot tell"
        )
        return
    if result.exit_code != 1 or _is_open(result):
        yes = "On the formula, yes" if result.untested else "Yes"
        yield Answer("Can we rely on it?", said, "Cannot tell" if result.exit_code else yes)
        return
    if _is_reversed(result):
        yield Answer(
            "Can we rely on it?", "That depends on which end of the scores means positive.", "Perhaps"
        )
        return
    if result.agreed == result.trials:
        said = "It is right on ordinary cases, but not on unusual ones."
    if worth and worth.got is not None and worth.expected is not None:
        said += f" On your data it gives {value(worth.got)}; the right number is {value(worth.expected)}."
    elif not worth:
        said += " How far off it is on your own data was not measured."
    yield Answer("Can we rely on it?", said, "Not as it is")
    if result.slip_explanation:
        yield Answer("Why not?", result.slip_explanation, "A mistake")
    elif result.definition and result.definition != result.expect:
        how = formulas.between(*map(Definition.parse, (result.definition, result.expect)))
        yield Answer("Why not?", f"Its formula {how}.", "A different formula")
    else:
        yield Answer("Why not?", "No known formula or mistake accounts for all that it does.", "Not known")
    question = "Which number do we quote?"
    if worth and worth.expected is not None:
        yield Answer(question, f"That is the right number for {worth.file}.", value(worth.expected, 3))
    else:
        yield Answer(question, "Quote what the code gives once it is corrected.", "None yet")


def _first(result: IdentifyResult) -> Iterator[Block]:
    yield from _answers(result)
    yield Bullets([*result.doubts, *result.untested])
    fix = f" For the engineer: {result.slip_fix}" if result.slip_fix else ""
    if not result.finished and result.understood:
        yield Action("Allow it more time with --timeout, or leave out the large trials with --max-rows.")
    elif result.call_example:
        ask = "Say how to call the function f, with labels, scores, weights, np and pd. For example:"
        yield Action(ask, f"--call {shlex.quote(result.call_example)}")
    elif result.exit_code == 3 and result.doubts:
        yield Action("Ask its owner whether that is meant. To measure it, audit its number on the real rows.")
    elif not result.understood:
        yield Action(
            "Check at the top which columns it was given. --label, --score and --positive name others."
        )
    elif _is_reversed(result):
        ask = "If it is not meant, have its owner reverse the order. If it is, check it again with:"
        yield Action(ask, "--lower-is-positive")
    elif result.right_query:
        yield Action(f"Have its owner replace the query with this one, which keeps its rows and groups.{fix}")
        yield Code(f"A right query, for {result.dialect or 'duckdb'}", result.right_query, "SQL")
        if result.right_query_command:
            yield Action("To write such a query again:", result.right_query_command)
    elif result.exit_code:
        yield Action(f"Have its owner change it to {result.expect_title}.{fix}")


def _found(result: IdentifyResult) -> Iterator[Block]:
    if result.exit_code:
        yield Paragraph(headline(result))
    if explanation := " ".join(_explanation(result)):
        yield Paragraph(explanation)
    yield from map(Paragraph, _case(result))
    if result.worth:
        yield Paragraph(_worth(result.worth))
    if result.libraries:
        names = list(dict.fromkeys(call.split()[0] for call in result.libraries))
        yield Paragraph(f"The same calculation is in {listed(names)}.")


def _extent(result: IdentifyResult) -> str:
    sizes = f" of up to {result.largest:,} rows" if result.largest else ""
    return (
        f"{result.code}: {counted(result.trials, 'trial')}{sizes}; {result.agreed:,} gave the expected value."
    )


def _details(result: IdentifyResult) -> Iterator[Block]:
    facts = {
        "Verdict": result.verdict,
        "Expected": result.expect,
        "Found": result.definition,
        "Slip": result.slip and sentence(result.slip),
        "Library calls": "; ".join(result.libraries),
    }
    yield Facts([(name, text) for name, text in facts.items() if text])
    case = result.counterexample
    columns = {"label": case.labels, "score": case.scores, "weight": case.weights} if case else {}
    cells = {name: column for name, column in columns.items() if column}
    rows = [[Numeral(str(cell), cell) for cell in row] for row in zip(*cells.values(), strict=True)]
    yield Download("counterexample", Grid(list(cells) or ["label", "score"], rows))
