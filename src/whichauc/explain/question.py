"""One source's numbers, the rows that they name, and how much independent evidence they hold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np

from whichauc.catalog.probe import is_probe, parts_of_probe
from whichauc.compute.arrays import Bools, Floats
from whichauc.compute.evaluation import Evaluation
from whichauc.errors import NoRows
from whichauc.explain.noise import error_of_share, grain, noise_shares, standard_error
from whichauc.explain.observed import Observed, counts_of
from whichauc.model.claim import Claim, Displayed
from whichauc.model.findings import ChosenRows
from whichauc.model.metrics import PR_AUC
from whichauc.model.moments import readings
from whichauc.model.rows import RowRule
from whichauc.model.selections import selections, stamp_of
from whichauc.predictions.dataset import Dataset

# More numbers than this add nothing to what is by then certain.
_MOST_COUNTED = 60
_LEAST_JUDGED = 0.8


def _for_other_dates(claim: Claim, rule: RowRule, dataset: Dataset) -> NoRows | None:
    """When it is the dates that leave no point with rows, as with last month's export."""
    moments = (moment for number in claim.numbers for moment in readings(stamp_of(number) or "").values())
    days = sorted(moment.date().isoformat() for moment in moments)
    covered = dataset.days_covered(rule) if rule.period else None
    if not covered or any(covered[0] <= day <= covered[1] for day in days):
        return None
    return NoRows(
        f"The numbers of {claim.name!r} are for other dates than the predictions: {days[0]} to {days[-1]}, "
        f"while {dataset.population.file} covers {covered[0]} to {covered[1]}. Export both for the same days."
    )


@dataclass(frozen=True, eq=False)
class Question:
    dataset: Dataset
    claim: Claim
    shown: Sequence[Displayed]
    # For each number: its rule, and its rows, or None for a point outside the file.
    rules: Sequence[RowRule]
    rows: Sequence[Evaluation | None]
    zone: str | None

    @classmethod
    def of(cls, claim: Claim, dataset: Dataset, zone: str | None) -> "Question":
        claim = parts_of_probe(claim, dataset.evaluation)
        rules, rows, faults = selections(claim, claim.rule, zone), list[Evaluation | None](), []
        for number, rule in zip(claim.numbers, rules, strict=True):
            try:
                rows.append(dataset.select(rule))
            except NoRows as fault:
                rows.append(None)
                faults.append(fault)
                if stamp_of(number) is None:
                    raise
                if len(faults) == len(rules):
                    raise _for_other_dates(claim, rule, dataset) or faults[0] from None
        return cls(dataset, claim, [number.displayed for number in claim.numbers], rules, rows, zone)

    def showing(self, shown: Sequence[Displayed]) -> "Question":
        return replace(self, shown=shown)

    @cached_property
    def metrics(self) -> list[str]:
        """Of each number. One that states none takes any definition as it stands."""
        return [number.metric or PR_AUC for number in self.claim.numbers]

    def error(self, index: int, weighted: bool | None = None) -> float:
        """The standard error of a number that has rows."""
        data = self.rows[index]
        assert data is not None
        if (metric := self.measured(index)) == PR_AUC:
            return standard_error(data, data.weights is not None if weighted is None else weighted)
        return error_of_share(metric, self.shown[index].value, data)

    @cached_property
    def grains(self) -> Floats:
        """How coarse each number is: by its digits, or as a ratio of small counts."""
        pairs, is_paired = enumerate(zip(self.shown, self.rows, strict=True)), len(set(self.metrics)) > 1
        return np.array(
            [
                max(shown.unit, grain(self.measured(at), shown, data, is_paired) if data else 0.0)
                for at, (shown, data) in pairs
            ]
        )

    def measured(self, index: int) -> str:
        return self.claim.numbers[index].metric or ("accuracy" if self.dataset.has_only_classes else PR_AUC)

    @cached_property
    def observed(self) -> Observed:
        return Observed.of(self.shown, self.claim.numbers)

    @cached_property
    def has_rows(self) -> Bools:
        return np.array([data is not None for data in self.rows])

    @cached_property
    def counts_fit(self) -> Bools:
        """Whether the counts beside each number are those of the rows that it names."""
        if not self.observed.shows_counts.any():
            return self.has_rows
        counts = np.array([counts_of(data) for data in self.rows])
        return self.observed.counts_fit(counts, len(self.dataset.evaluation.classes))

    @cached_property
    def inside(self) -> list[Evaluation]:
        return [data for data in self.rows if data is not None]

    @property
    def is_mostly_judged(self) -> bool:
        """An export often has a day or two more than the file. A pass on a small part would say little."""
        return len(self.inside) >= _LEAST_JUDGED * len(self.rows)

    @cached_property
    def on_probe(self) -> bool:
        return is_probe(self.dataset.evaluation)

    @cached_property
    def is_series(self) -> bool:
        return len(self.shown) > 2 and all(map(stamp_of, self.claim.numbers))

    def rows_under(self, rule: RowRule, index: int) -> Evaluation | None:
        """A number's rows under this rule, in place of any that was declared."""
        try:
            return self.dataset.select(self.rules_under(rule)[index])
        except NoRows:
            return None

    def under(self, rule: RowRule) -> "Question":
        rows = [self.rows_under(rule, index) for index in range(len(self.rows))]
        return replace(self, rules=self.rules_under(rule), rows=rows)

    def chosen_rows(self, rule: RowRule, index: int) -> ChosenRows:
        concrete = self.rules_under(rule)[index]
        choose = partial(self.dataset.chosen_rows, rule, concrete)
        return self.dataset.evaluation.remember(("chosen", rule, concrete), choose)

    def rules_under(self, rule: RowRule) -> tuple[RowRule, ...]:
        return self.dataset.evaluation.remember(
            ("rules", id(self.claim), rule), lambda: (self.claim, selections(self.claim, rule, self.zone))
        )[1]

    @cached_property
    def independent(self) -> tuple[Bools, Floats]:
        """Which numbers count as evidence, and their standard errors.

        Of numbers that share some rows only one counts. Several models on the very same rows each count
        for the noise that the earlier ones do not predict. A point outside the file can still fit a window.
        """
        telling = [
            index
            for index, data in enumerate(self.rows)
            if self.shown[index].unit and (data is None or data.positives)
        ]
        telling = telling[:: len(telling) // (2 * _MOST_COUNTED) + 1]
        inside = {index: data for index in telling if (data := self.rows[index]) is not None}
        overlap = cache(lambda one, other: self.dataset.share_rows(self.rules[one], self.rules[other]))
        shares, errors = noise_shares(inside, overlap), np.ones(len(self.rows))
        for index in inside:
            errors[index] = shares[index][1] * self.error(index)

        def disjoint(order: list[int]) -> list[int]:
            chosen: list[int] = []
            for index in order:
                met = [
                    other
                    for other in chosen
                    if shares[index][0] != shares[other][0] and overlap(index, other)
                ]
                # Two of the four counts at a cut are free, so two of its metrics count.
                if not met or (len(met) == 1 and self.metrics[met[0]] != self.metrics[index]):
                    chosen.append(index)
            return chosen

        def sharpness(index: int) -> float:
            return float(np.log1p(2.5 * errors[index] / self.shown[index].unit))

        sharpest = sorted(inside, key=lambda index: -sharpness(index))
        families = (disjoint(sharpest), disjoint(sorted(sharpest, key=lambda index: inside[index].rows)))
        counted = np.zeros(len(self.rows), dtype=bool)
        counted[max(families, key=lambda family: sum(map(sharpness, family)))] = True
        counted[[index for index in telling if index not in inside]] = True
        return counted, errors
