"""The bar shows itself during one long call, and only on a terminal."""

import io
import threading

from whichauc.cli import outputs


class Terminal(io.StringIO):
    def __init__(self):
        super().__init__()
        self.drawn = threading.Event()

    def isatty(self):
        return True

    def flush(self):
        self.drawn.set()


def test_the_bar_is_drawn_without_further_calls_and_then_wiped(monkeypatch):
    monkeypatch.setattr("sys.stderr", terminal := Terminal())
    monkeypatch.setattr(outputs, "_PATIENCE", 0)
    bar = outputs.Bar()
    bar("Reading", 0.5)
    with bar:
        assert terminal.drawn.wait(30)
    first, *_, last = filter(None, terminal.getvalue().split("\r"))
    assert first.startswith(f"Reading [{'#' * 15}{' ' * 15}] 50%") and last.isspace()


def test_quick_work_and_pipes_get_no_bar(monkeypatch):
    for stream, patience in ((Terminal(), 60), (io.StringIO(), 0)):
        monkeypatch.setattr("sys.stderr", stream)
        monkeypatch.setattr(outputs, "_PATIENCE", patience)
        with outputs.Bar() as bar:
            bar("Reading", 0.5)
        assert not stream.getvalue()
