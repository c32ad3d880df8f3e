"""The page of `whichauc compare`."""

from collections.abc import Iterator

from whichauc.model.results import CompareResult
from whichauc.render.blocks import Action, Block, Bullets, Case, Page, Section
from whichauc.render.pages import data, models, quote, segments


def page(result: CompareResult) -> Page:
    record, names = result.record, [model.name for model in result.models]
    return data.page(
        record,
        "Model comparison",
        quote.alarms(quote.of_candidate(result, record)),
        names,
        tone=models.tone(result),
        headline=models.headline(result),
        sections=[
            Section("first", None, _first(result)),
            *models.sections(result, result.model_curves, "main"),
            *data.sections(record, [models.resampling(result)]),
        ],
        cases=_cases(result),
        csv="models",
        names=names,
    )


def _first(result: CompareResult) -> Iterator[Block]:
    yield models.answer(result)
    yield quote.answer(
        quote.of_candidate(result, result.record), f"The formula is {result.calculation.title}."
    )
    yield Bullets(list(models.warnings(result)))
    yield Action(models.next_step(result))
    yield data.meaning(result.record, result.calculation.metric, f"{result.baseline:.2g}")


def _cases(result: CompareResult) -> Iterator[Case]:
    for found in result.differences:
        lines = [f"{models.ranking(result, found)}. {models.both_values(result, found)}"]
        if found.verdict == "cannot_tell":
            yield Case("models", found.name, "skipped", lines)
        else:
            yield Case("models", found.name, "failure" if found.verdict == "worse" else "passed", lines)
    yield from segments.cases(result)
