"""The ways in which a calculation can decline to run."""


class InputError(ValueError):
    """The user's files or options cannot be used. The message names the cause and the fix."""


class NotTried(Exception):
    """These data do not hold what a calculation needs. The message says what that is."""


class NoRows(InputError):
    """A selection holds no row of the file."""


class KeysDiffer(InputError):
    """Rows cannot be matched. The message quotes keys, which stay out of reports that are passed on."""


class TooManyRows(InputError):
    """A query gives more rows than are fetched. `totals` is one that counts them in the database."""

    def __init__(self, problem: str, totals: str) -> None:
        super().__init__(f"{problem}\n{totals}".strip())
        self.problem, self.totals = problem, totals
