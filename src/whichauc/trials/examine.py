"""From a runner to everything that `identify` can say about its code."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from whichauc.catalog import trial_rows
from whichauc.catalog.homemade.base import homemade
from whichauc.catalog.queries import core_of
from whichauc.compute.evaluate import evaluate
from whichauc.model.definition import Definition
from whichauc.trials import behaviours, probes
from whichauc.trials.explanations import Explanation, definitions
from whichauc.trials.harness import Harness, Ran
from whichauc.trials.naming import Naming
from whichauc.trials.shrinking import smallest

# On ordinary rows, every known formula and binning lies this close to step.
_PLAUSIBLE = 0.2
_NULLS_COUNTED = homemade("null-labels", "rows with a NULL label counted in the denominator", ())


@dataclass
class Examination:
    """Judges trials that have been run."""

    harness: Harness
    expected: Definition
    custom: Mapping[str, Definition]
    # The run on the user's own predictions.
    theirs: Ran | None = None
    hypothesis: Explanation | None = None
    passed: bool = False
    # False if nothing shows that the code got the trials' rows in the way that it takes real ones.
    understood: bool = True
    doubts: list[str] = field(default_factory=list)
    agreed: int = 0
    counterexample: Ran | None = None
    behaviours: list[str] = field(default_factory=list)
    libraries: list[str] = field(default_factory=list)

    def conclude(self) -> None:
        harness, wanted = self.harness, Explanation(self.expected)
        failures = [ran for ran in harness.counted if not wanted.fits(ran, harness.display)]
        if not failures and (theirs := self.theirs) and _is_plain_trial(theirs):
            # They can stop a pass. They cannot undo a name: real scores often lie exactly on a bin's edge.
            harness.counted.append(theirs)
            failures = [] if wanted.fits(theirs, harness.display) else [theirs]
        self.agreed, self.passed = len(harness.counted) - len(failures), not failures
        self.behaviours += [*behaviours.failures(harness), *behaviours.dependences(harness)]
        self.doubts += harness.runner.doubts
        if all(ran.outcome.value is None for ran in harness.counted):
            self.understood = bool(harness.hangs)  # which needs more time, not another call
            return
        known = definitions(
            [ran.rows.data for ran in harness.counted if ran.trial and ran.trial.tag], self.custom
        )
        if self.passed:
            self.hypothesis = Explanation(self.expected.but(weights=False))
        else:
            self._explain(failures, list(known))
        if not self.hypothesis and (self.doubts or not self._is_ever_plausible()):
            self.understood, self.counterexample = False, None
            opening = harness.counted[0]
            self.behaviours.insert(
                0, behaviours.on_ordinary_rows(opening, evaluate(self.expected, opening.rows.data).value)
            )
            return
        if self.hypothesis and not self.hypothesis.slip:
            core = core_of(self.hypothesis.base)
            self.libraries = [
                call for each, calls in known.items() if core_of(each) == core for call in calls
            ]
        for check in (self._weights, self._missing_cells, self._segments):
            if harness.finished and not harness.gave_up:
                check()
        self.behaviours += [*behaviours.edge_cases(harness), *behaviours.manners(harness)]

    def _is_ever_plausible(self) -> bool:
        """Whether it follows the area on the ordinary trials, as any formula for it would."""
        harness = self.harness
        ordinary = [harness.counted[0], *(ran for ran in harness.counted if 300 < len(ran.rows) < 500)]
        pairs = [
            (harness.display.number(ran.outcome), evaluate(self.expected, ran.rows.data).value)
            for ran in ordinary
        ]
        is_near = [got is not None and abs(got - right) < _PLAUSIBLE for got, right in pairs]
        is_exact = (
            Explanation(self.expected).fits(ran, harness.display)
            for ran in harness.counted
            if len(ran.rows) > 20
        )
        return all(is_near) or any(is_exact)

    def _explain(self, failures: list[Ran], known: list[Definition]) -> None:
        harness, wanted = self.harness, Explanation(self.expected)
        harness.progress("Looking for the smallest case", 0.0)
        steady = not behaviours.depends_on(harness, "nothing")
        ruler = probes.first_too_long(harness, map(Explanation, known)) if steady else None
        limit = len(ruler.rows) - 1 if ruler else None
        ignored = list(behaviours.ignored_rows(harness, limit)) if limit else []
        self.behaviours += ignored or behaviours.only_when_large(harness, failures)
        if ruler and not wanted.fits(ruler, harness.display):
            failures.append(ruler)
        shortest = min(failures, key=lambda ran: len(ran.rows))
        # A long ruler is as short as it can be, and every attempt to cut it is a large run.
        is_long_ruler = shortest is ruler and len(shortest.rows) > 100
        self.counterexample = smallest(harness, wanted, failures, shrink=steady and not is_long_ruler)
        evidence = [*harness.counted, *filter(None, [ruler, self.counterexample])]
        self.hypothesis = Naming(harness, known, evidence, limit).found()

    def _fail(self, hypothesis: Explanation | None, ran: Ran | None) -> None:
        """The code passed the ordinary trials, and has failed a special one."""
        self.passed, self.hypothesis = False, hypothesis
        self.libraries = []
        self.counterexample = smallest(self.harness, Explanation(self.expected), [ran] if ran else [])

    def _weights(self) -> None:
        harness, found, rows = self.harness, self.hypothesis, trial_rows.weighted()
        if not harness.runner.takes_weights:
            self.behaviours.append("It takes no row weights.")
            ran = harness.run(rows) if self.expected.weights else None
        else:
            ran = harness.run(rows)
            weighted = found and replace(found, base=found.base.but(weights=True))
            if ran.outcome.value is None:
                self.behaviours.append(f"With row weights it {ran.outcome.problem or 'gives no value'}.")
            elif harness.same(ran, harness.run(replace(rows, weights=None))) and not harness.same(
                ran, harness.counted[0]
            ):
                self.behaviours.append("It ignores the row weights that it is given.")
            elif weighted and weighted.base.weights and weighted.fits(ran, harness.display):
                self.hypothesis = weighted
            elif found and found.base.takes_weights and not found.slip:
                self.behaviours.append("Row weights change the result, but not as repeated rows would.")
                self.hypothesis, self.libraries = None, []
        if self.passed and ran and not Explanation(self.expected).fits(ran, harness.display):
            self._fail(self.hypothesis, ran)

    def _missing_cells(self) -> None:
        ran = self.harness.run(trial_rows.with_missing("labels"))
        treatment, remark = behaviours.missing_labels(self.harness, ran)
        place, on_scores = behaviours.missing_scores(self.harness)
        self.behaviours += filter(None, [remark, on_scores])
        # A table holds NULL until the label arrives. A function's caller is not meant to pass any.
        runner = self.harness.runner
        if not (self.passed and self.hypothesis and runner.is_query):
            return
        if treatment == "negatives" and runner.may_lack_labels:
            self.doubts.append(
                "It counts a case without a row of labels as a negative. That is right only if that table "
                "lists every positive by the time that the query runs."
            )
        elif treatment != "left out":
            named = replace(self.hypothesis, slip=_NULLS_COUNTED)
            self._fail(named if treatment == "negatives" else None, ran)
        if place in ("first", "other"):
            self.doubts.append(
                f"{on_scores} A few such rows can halve the value. Leave them out, with IS NOT NULL on the "
                "score, or rank them last, with NULLS LAST."
            )

    def _segments(self) -> None:
        harness, alone = self.harness, self.harness.counted[0]
        if not (harness.runner.has_segments and self.passed):
            return
        if not harness.same(alone, harness.run(replace(alone.rows, among_others=True))):
            self.behaviours.insert(
                0,
                "With a second segment in the table, the first one's value is gone: "
                "a PARTITION BY may be missing or differ from the GROUP BY, or the segments are averaged.",
            )
            self._fail(None, None)


def _is_plain_trial(ran: Ran) -> bool:
    return ran.outcome.value is not None and ran.rows.weights is None and ran.rows.has_both_classes
