#!/usr/bin/env bash
# Runs each command of the whichauc on PATH, outside the checkout, with warnings as errors.
# The argument "sql" says that the extra of that name is installed.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$(dirname "$0")/../fixtures" "$work"
cd "$work/fixtures"
export PYTHONWARNINGS=error::UserWarning,error::FutureWarning,error::RuntimeWarning,ignore::DeprecationWarning

expect() {
  local wanted=$1 code=0
  shift
  whichauc "$@" >../out.txt 2>../err.txt || code=$?
  if ((code != wanted)) || grep -q "Traceback\|has a fault" ../err.txt; then
    echo "whichauc $* ended with $code; $wanted was expected." >&2
    cat ../err.txt >&2
    exit 1
  fi
}

expect 0 --help
expect 2 audit
grep -qi "missing argument" ../err.txt
expect 0 audit churn/predictions.csv notebook=0.4086 --html report.html --json result.json
grep -q notebook report.html
expect 1 audit release-review/segments.toml --junit review.xml --markdown review.md --export charts
grep -q business review.xml
expect 0 render result.json --verbose
expect 0 values tickets/predictions.csv --all
expect 0 compare release-review/segments.toml
expect 0 thresholds churn/predictions.csv --csv thresholds.csv
expect 0 diff churn/predictions.csv churn/predictions.csv
expect 0 definitions keras
expect 0 probe --out -
printf 'from sklearn.metrics import average_precision_score as score\n' >library.py
expect 0 identify library.py:score
if [[ ${1:-} == sql ]]; then
  expect 0 sql --dialect postgres
  cp ../out.txt query.sql
  expect 0 identify query.sql --dialect postgres
  python -c "import duckdb; duckdb.connect('empty.duckdb')"
  expect 0 values "SELECT * FROM 'churn/predictions.csv'" --database empty.duckdb
else
  expect 2 values "SELECT 1" --database postgresql://127.0.0.1/none
  grep -qF "[sql]" ../err.txt
  expect 2 identify identify/monitoring.sql
  grep -qF "[sql]" ../err.txt
fi
