"""What the tests of reported files share."""

import json
from pathlib import Path

from whichauc.model.config import AuditConfig
from whichauc.model.rows import as_pairs
from whichauc.predictions.preview import Preview
from whichauc.reported.reading import read_reported

SAMPLES = Path(__file__).parent / "reported"
TRAINING = Path(__file__).parents[2] / "fixtures" / "training"
COLUMNS = ("label", "score", "day", "fold", "region", "status")


def read(reported, columns=COLUMNS, **options):
    predictions = {name: ["2024-03-02" if name == "day" else 0] for name in columns}
    return read_reported(reported, AuditConfig(**options), Preview(predictions, AuditConfig().data))


def facts(folder):
    return json.loads((SAMPLES / folder / "facts.json").read_text())


def summary(claims):
    """Each source's numbers: the text alone, or with whatever else is known about it."""

    def shown(number):
        more = as_pairs(number.where) | number.beside | ({"at": number.at} if number.at else {})
        return (number.value, more) if more else number.value

    return {claim.name: [shown(number) for number in claim.numbers] for claim in claims}
