#!/usr/bin/env bash
# Install edgeshot with no extras into a fresh environment, and run tools/smoke.py there.
#
#     tools/installs.sh wheel|sdist|git [PYTHON] [lowest]
#
# `git` installs the last commit. `lowest` takes the oldest versions that pyproject.toml allows.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

case $1 in
wheel | sdist)
    (cd "$checkout" && .venv/bin/python -m hatchling build -t "$1" -d "$work/dist" >/dev/null)
    wanted=("$work"/dist/*)
    ;;
git) wanted=("git+file://$checkout") ;;
*) echo "the form must be wheel, sdist or git" >&2 && exit 2 ;;
esac
if [ "${3:-}" = lowest ]; then
    mapfile -t -O 1 wanted < <(sed -n '/^dependencies/,/^]/s/ *"\(.*\)>=\([0-9.]*\).*/\1==\2/p' "$checkout/pyproject.toml")
fi

"${2:-python3}" -m venv environment
environment/bin/pip install --quiet --no-compile "${wanted[@]}"
cp "$checkout/tools/smoke.py" .
environment/bin/python smoke.py | tail -n 1
