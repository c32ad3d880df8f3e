#!/usr/bin/env bash
# Installs the package elsewhere and runs every command: from a wheel without extras, then from a git URL
# with the extra "sql".
set -euo pipefail
repository=$(git rev-parse --show-toplevel)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"${PYTHON:-python3}" -m build --wheel --outdir "$work/dist" "$repository" >/dev/null
"${PYTHON:-python3}" -m venv "$work/env"
export PATH="$work/env/bin:$PATH"

pip install --quiet "$work"/dist/*.whl
bash "$repository/scripts/run_commands.sh"
echo "Works when installed from a wheel"

pip uninstall --quiet --yes whichauc
pip install --quiet "whichauc[sql] @ git+file://localhost$repository"
bash "$repository/scripts/run_commands.sh" sql
echo "Works when installed from git"
