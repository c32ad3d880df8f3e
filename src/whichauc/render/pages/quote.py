"""The number to quote, or why there is none."""

from dataclasses import dataclass, replace

from whichauc.model.record import Record
from whichauc.model.results import AuditResult
from whichauc.model.review import Comparison, Signal
from whichauc.render.blocks import Action, Alarm, Answer
from whichauc.render.pages import definitions, models
from whichauc.render.phrases import percent, value
from whichauc.text import counted

QUESTION = "Which number do we quote?"
_FEW_POSITIVES = 100
_NO_SIGNAL = {
    "guessing": "do no better than guessing: are the rows aligned?",
    "backwards": "do worse than guessing: are they read the wrong way round?",
}


@dataclass(frozen=True)
class Quote:
    number: float | None
    span: tuple[float, float] | None
    decimals: int
    positives: int
    signal: Signal | None
    model: str | None = None
    # Why there is no number.
    obstacle: str | None = None
    # The share of positives in production, and the value there.
    production: tuple[float, float] | None = None
    rests_on_one: bool = False
    # The champion and its value, unless the candidate is shown to be better.
    fallback: tuple[str, float] | None = None
    # What has to be settled before it is quoted.
    doubt: str | None = None

    @property
    def noise(self) -> float | None:
        """How far another sample of cases could move the number."""
        return (self.span[1] - self.span[0]) / 2 if self.span else None

    @property
    def is_given(self) -> bool:
        return self.obstacle is None and self.signal not in _NO_SIGNAL


def _span(low: float | None, high: float | None) -> tuple[float, float] | None:
    return (low, high) if low is not None and high is not None and high - low > 1e-9 else None


def _one_sided(record: Record) -> str | None:
    data = record.population
    if not data.positives:
        return "there are no positives"
    return "every row is a positive" if data.shape == "binary" and data.positives == data.rows else None


def of_candidate(
    comparison: Comparison, record: Record, prevalence: float | None = None, name: str | None = None
) -> Quote:
    model = next((each for each in comparison.models if each.name == name), comparison.candidate)
    expected, champion = model.value_at_production_prevalence, comparison.models[0].value
    wins = any(each.name == model.name and each.verdict == "better" for each in comparison.differences)
    wins = wins and not (model is comparison.candidate and models.weak_segments(comparison))
    return Quote(
        model.value,
        _span(model.low, model.high),
        model.decimals,
        record.population.positives,
        model.signal,
        model.name,
        _one_sided(record) or ("the value is undefined on these rows" if model.value is None else None),
        (prevalence, expected) if prevalence and expected is not None else None,
        fallback=None if wins or champion is None else (comparison.champion, champion),
    )


def of_audit(result: AuditResult) -> Quote:
    doubt = None
    if result.record.population.rival_labels:
        doubt = "audit.toml names the column of true outcomes as its label"
    elif any(check.if_not for check in result.checks):
        doubt = "the doubt below is settled"
    return replace(_of_audit(result), doubt=doubt)


def _of_audit(result: AuditResult) -> Quote:
    """A review of several models is about the candidate."""
    headline, spread, record = result.headline, result.uncertainty, result.record
    share, expected = spread.production_prevalence, spread.value_at_production_prevalence
    if result.comparison:
        return of_candidate(result.comparison, record, share, next(iter(models.cleared(result)), None))
    undefined = headline.value is None or headline.placeholder
    quote = Quote(
        headline.value,
        _span(spread.interval.low, spread.interval.high) if spread.interval else None,
        spread.decimals,
        record.population.positives,
        spread.signal,
        obstacle=_one_sided(record) or (definitions.undefined_because(headline) if undefined else None),
        production=(share, expected) if share and expected is not None else None,
        rests_on_one=spread.rests_on_top_positive,
    )
    if result.on_probe:
        return replace(quote, signal=None, obstacle="these are the probe's rows, not a model's")
    return quote


def alarms(quote: Quote) -> list[Alarm]:
    if quote.obstacle or quote.signal not in _NO_SIGNAL:
        return []
    whose = f"The scores of {quote.model}" if quote.model else "These scores"
    return [Alarm("scores beat guessing", f"{whose} {_NO_SIGNAL[quote.signal]}")]


def remedy(quote: Quote) -> Action | None:
    if quote.obstacle:
        return Action("Evaluate on rows that have both positives and negatives, in every class and fold.")
    if quote.signal == "backwards":
        return Action(
            "Check which label is the positive one, and which way the scores run.",
            "--positive VALUE or --lower-is-positive",
        )
    if quote.signal == "guessing":
        return Action("Check that the labels and the scores were saved in the same order.")
    return None


def answer(quote: Quote, formula: str = "") -> Answer:
    if quote.obstacle:
        return Answer(QUESTION, f"There is no number to quote: {quote.obstacle}.", "None")
    if not quote.is_given:
        return Answer(QUESTION, "There is no number to quote until the scores are checked.", "None yet")
    if quote.doubt:
        return Answer(QUESTION, f"There is no number to quote until {quote.doubt}.", "None yet")
    said = ["These rows cannot show how uncertain it is."]
    if quote.span:
        low, high = (value(end, quote.decimals) for end in quote.span)
        said = [f"With other test cases it could be anywhere from {low} to {high}."]
    if quote.positives < _FEW_POSITIVES:
        said.append(f"It rests on only {counted(quote.positives, 'positive')}.")
    if quote.rests_on_one:
        said.append("A single case moves it a lot.")
    said += [formula] if formula else []
    if quote.production:
        share, expected = quote.production
        said.append(
            f"In production, where {percent(share)} of cases are positives, expect about "
            f"{value(expected, quote.decimals)}."
        )
    if quote.fallback:
        name, own = quote.fallback
        said.append(f"If you keep {name}, quote {value(own, quote.decimals)}.")
    number = value(quote.number, quote.decimals) + (f" for {quote.model}" if quote.model else "")
    return Answer(QUESTION, " ".join(said), number)
