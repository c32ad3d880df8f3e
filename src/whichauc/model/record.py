"""What it takes to reproduce a result."""

from typing import Literal

from whichauc.model.base import Frozen


class RepeatedIds(Frozen):
    """Rows that share an id, and so may be one case counted several times."""

    column: str
    rows: int
    """Beyond the first of each id."""
    positives: int
    """The ids with a positive row."""


class Unscored(Frozen):
    """Rows that were left out because this model has no score for them, although another has."""

    model: str
    rows: int
    positives: int


class Population(Frozen):
    file: str
    """The file's name without its folder, or what was passed in its place."""
    sha256: str | None
    """Of the file's bytes; without a file, of the columns that the result depends on."""
    database: str | None = None
    """Where queries ran: a file's name, or the kind of server."""
    model_files: dict[str, str] = {}
    """With a file for each model. `file` is then the first."""
    labels_file: str | None = None
    labels_sha256: str | None = None
    unmatched_labels: int = 0
    """With `unlisted`: rows of the labels file that match no prediction."""
    filters: dict[str, str] = {}
    dropped: int = 0
    """Rows left out for missing values."""
    unscored: tuple[Unscored, ...] = ()
    rows: int
    positives: int
    """With several classes, summed over them."""
    prevalence: float
    """Unweighted; with several classes, their mean."""
    shape: Literal["binary", "multiclass", "multilabel"]
    classes: tuple[str, ...] = ()
    label: str
    score: str
    weight: str | None = None
    fold: str | None = None
    group: str | None = None
    positive: str | None
    """The label that counts as positive; null with several classes."""
    only_classes: bool = False
    """True when the file has predicted classes, from which scores of 0 and 1 were made."""
    lower_is_positive: bool = False
    read_as: Literal["rows", "aggregated", "streamed", "spark"] = "rows"
    repeated_ids: RepeatedIds | None = None
    unchecked_ids: str | None = None
    """A column of ids that may repeat, which is not known since the rows were only counted."""
    pooled_models: str | None = None
    """A column that names several models, whose rows are mixed here."""
    rival_labels: tuple[str, ...] = ()
    """Columns that are as likely to be the truth as `label`. Only a release review goes on with any."""
    notes: tuple[str, ...] = ()
    """Whatever was inferred while reading, in full sentences."""


class CrossCheck(Frozen):
    """One of our values beside the installed scikit-learn's."""

    name: str
    ours: float
    theirs: float
    agrees: bool


class Record(Frozen):
    population: Population
    distinct_scores: int | None
    definition: str
    """The signature behind the headline value; it states the weighting and the averaging."""
    versions: dict[str, str]
    backwards: bool = False
    """True when the scores do clearly worse than guessing, as if read the wrong way round."""
    cross_checks: tuple[CrossCheck, ...] = ()
    """Run only when a report is written, since scikit-learn is slow to load."""
