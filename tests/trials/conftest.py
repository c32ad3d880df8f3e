"""Fixtures for the trials."""

import pytest


@pytest.fixture
def in_this_process(monkeypatch):
    """Spares each query the start of a process."""
    monkeypatch.setattr("whichauc.trials.sql.query.Child", lambda build: build())
