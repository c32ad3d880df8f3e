#!/usr/bin/env bash
# Installs the lowest version that pyproject.toml allows of each dependency, extras included, and runs
# every command and the tests that lean on those libraries most.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"${PYTHON:-python3}" -m venv "$work/env"
"$work/env/bin/python" - >"$work/lowest.txt" <<'PYTHON'
import pathlib, tomllib

project = tomllib.loads(pathlib.Path("pyproject.toml").read_text())["project"]
extras = project["optional-dependencies"]
for requirement in project["dependencies"] + extras["spark"] + extras["sql"]:
    name, lowest = requirement.split(">=")
    print(f"{name}=={lowest}")
PYTHON
"$work/env/bin/pip" install --quiet -r "$work/lowest.txt" '.[spark,sql]' pytest jsonschema junitparser 'psycopg[binary]'
PATH="$work/env/bin:$PATH" bash scripts/run_commands.sh sql
"$work/env/bin/pytest" -q -p no:cacheprovider tests/test_{command,gate,stored,one_reading}.py \
  tests/inputs/test_input_{columns,formats,databases,joined}.py
"$work/env/bin/pytest" -q -p no:cacheprovider tests/inputs/test_input_spark.py -k "gives_the_values or own_area"
