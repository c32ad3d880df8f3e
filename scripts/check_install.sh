#!/usr/bin/env bash
# Installs the package elsewhere, from a wheel and from a git URL, and runs an audit with each.
set -euo pipefail
repository=$(git rev-parse --show-toplevel)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"${PYTHON:-python3}" -m build --wheel --outdir "$work/dist" "$repository" >/dev/null
"${PYTHON:-python3}" -m venv "$work/env"
cp -r "$repository/fixtures/churn" "$work/example"
cd "$work"
for source in dist/*.whl "git+file://$repository"; do
  env/bin/pip install --quiet "$source"
  env/bin/whichauc audit example/audit.toml --html report.html >/dev/null
  env/bin/whichauc probe --out - >/dev/null
  grep -q "training dashboard" report.html
  rm report.html
  env/bin/pip uninstall --quiet --yes whichauc
  echo "Works when installed from ${source%%:*}"
done
