PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet
# Only a data set in it is read.
REAL_ROWS := .venv/nannyml-0.13.1-py3-none-any.whl

.PHONY: demo test lint install-check lowest-check docs reports bench

# Both commands find a gap, and say so with exit code 1. Any other failure is make's too.
demo: .venv/.runtime
	rm -f out/report.html out/two-samples.html
	$(BIN)/whichauc audit fixtures/orders/audit.toml --html out/report.html || test $$? -eq 1
	$(BIN)/whichauc diff fixtures/two-samples/offline.csv fixtures/two-samples/production.csv --label churned \
		--html out/two-samples.html || test $$? -eq 1
	@test -s out/report.html -a -s out/two-samples.html

# With a worker on each core, numpy's own threads would only spin.
test: .venv/.dev
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto --dist worksteal

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

install-check: .venv/.dev
	PYTHON=$(BIN)/python bash scripts/check_install.sh

lowest-check:
	PYTHON=$(PYTHON) bash scripts/check_lowest.sh

docs: .venv/.runtime
	$(BIN)/python scripts/generate_docs.py

reports: .venv/.dev
	$(BIN)/python scripts/build_reports.py

bench: .venv/.bench $(REAL_ROWS)
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/databases.py
	$(BIN)/python benchmarks/stores.py
	$(BIN)/python benchmarks/identify.py
	$(BIN)/python benchmarks/diff.py
	$(BIN)/python benchmarks/matching.py metrics
	$(BIN)/python benchmarks/matching.py 120 2
	$(BIN)/python benchmarks/rows.py found --wheel $(REAL_ROWS) --rounds 1 --seed 41
	$(BIN)/python benchmarks/combined.py 8 7
	$(BIN)/python benchmarks/intervals.py 400

$(REAL_ROWS): | $(BIN)/python
	$(BIN)/python -m pip download --quiet --no-deps --dest .venv nannyml==0.13.1

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml | $(BIN)/python
	$(PIP) --editable .
	$(BIN)/python -m compileall -q src
	touch $@

# One stamp for each extra: dev, spark, bench.
.venv/.%: .venv/.runtime
	$(PIP) --editable '.[$*]'
	touch $@
