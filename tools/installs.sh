#!/usr/bin/env bash
# Install edgeshot with no extras into a fresh environment, and run tools/smoke.py there, with the
# installation and the home folder mounted read-only. Any use of the network fails the check.
#
#     tools/installs.sh wheel|sdist|git [PYTHON] [lowest]
#
# `git` installs the last commit. `lowest` takes the oldest versions that pyproject.toml allows.
# It needs strace, and a Linux that lets `unshare` make a mount namespace.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

case $1 in
wheel | sdist)
    (cd "$checkout" && .venv/bin/python -m hatchling build -t "$1" -d "$work/dist" >/dev/null 2>&1)
    wanted=("$work"/dist/*)
    ;;
git) wanted=("git+file://$checkout") ;;
*) echo "the form must be wheel, sdist or git" >&2 && exit 2 ;;
esac
if [ "${3:-}" = lowest ]; then
    "$checkout/tools/lowest.sh" >lowest.txt
    wanted+=(--constraint lowest.txt)
fi

"${2:-python3}" -m venv environment
environment/bin/pip install --quiet --no-compile "${wanted[@]}"
environment/bin/edgeshot --help >/dev/null
mkdir home files
cp "$checkout/tools/smoke.py" files

env -u XDG_CACHE_HOME -u NUMBA_CACHE_DIR -u ORT_DISABLE_TELEMETRY HOME="$work/home" \
    unshare --map-root-user --mount sh -ec '
    mount --bind -o ro environment environment
    mount --bind -o ro home home
    cd files
    strace -f --seccomp-bpf -e trace=%network -o ../network "$PWD/../environment/bin/python" smoke.py' >said
if grep AF_INET network; then echo "it used the network" >&2 && exit 1; fi
grep -q '^wave.mjpeg: wave ' said
[ "$(grep -c '^tick.png: tick ' said)" = 2 ]
[ -s files/library/src/edgeshot_model.c ]
echo "$1, $(environment/bin/python -V)${3:+, $3}: it works"
