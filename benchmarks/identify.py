"""How many right, faulty and nameless functions and queries `identify` judges truly, and what that costs.

Its own time is the CPU time of this process, less the function's; a query runs in another process.
Give part of a case's name to run only that one.
"""

import sys
import time
from collections import Counter
from functools import wraps
from pathlib import Path

import whichauc

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "trials"))
import sample_functions  # noqa: E402
import sample_queries  # noqa: E402
from trial_checks import is_named, is_true_counterexample  # noqa: E402


def timed(code):
    """The result, and the seconds beyond the code's own."""
    own = 0.0

    def call(*ordered, **named):
        nonlocal own
        began = time.process_time()
        try:
            return code(*ordered, **named)
        finally:
            own += time.process_time() - began

    began = time.process_time()
    if callable(code):
        result = whichauc.identify(wraps(code)(call))
    else:
        result = whichauc.identify(query=code, dialect="postgres")
    return result, time.process_time() - began - own


def cases():
    for kind, samples in (("queries", sample_queries), ("functions", sample_functions)):
        for name, code in samples.RIGHT.items():
            yield f"right {kind}", name, code, ("step(points=scores", None, "")
        for name, (code, *truth) in samples.FAULTY.items():
            yield f"faulty {kind}", name, code, truth
    for name, code in sample_functions.NAMELESS.items():
        yield "nameless functions", name, code, None


def main(only=""):
    groups, slowest = {}, Counter()
    for group, name, code, truth in cases():
        if only not in f"{group}: {name}":
            continue
        result, seconds = timed(code)
        counts, case = groups.setdefault(group, Counter()), result.counterexample
        named = "named" if truth and is_named(result, *truth) else "wrong name"
        outcome = "unknown" if result.verdict == "unknown" else named
        counts.update({"cases": 1, outcome: 1, "exit 0": not result.exit_code})
        counts["true counterexample"] += bool(case and is_true_counterexample(case, code))
        slowest[group] = max(slowest[group], seconds)
        size = f"{len(case.labels):,} rows" if case else ""
        print(
            f"{group}: {name}: {outcome}, {seconds:.1f} s; {result.slip or result.title or ''}; {size}",
            file=sys.stderr,
        )
    columns = ("cases", "named", "unknown", "wrong name", "exit 0", "true counterexample")
    print(f"| Code | {' | '.join(columns)} | slowest, beyond the code |\n|---|{'---:|' * 7}")
    for group, counts in groups.items():
        print(f"| {group} | {' | '.join(str(counts[each]) for each in columns)} | {slowest[group]:.1f} s |")


if __name__ == "__main__":
    main(*sys.argv[1:])
