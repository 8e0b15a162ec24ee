#!/usr/bin/env bash
# Run Python for 64-bit Arm under qemu-user, with edgeshot's wheel installed. For Debian 12.
#
#     tools/aarch64.sh cortex-a72 -m edgeshot demo
#
# The first call downloads Debian's arm64 Python into build/aarch64.
set -euo pipefail
cd "$(dirname "$0")/.."
cpu=$1
shift
root=$PWD/build/aarch64/root

if [ ! -e "$root/ready" ]; then
    state=$PWD/build/aarch64/apt
    mkdir -p "$root/proc" "$state"/{lists,cache/archives}/partial
    : >"$state/status"
    apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Debug::NoLocking=1
        -o Dir::State::Lists="$state/lists" -o Dir::State::status="$state/status"
        -o Dir::Cache="$state/cache" -o APT::Sandbox::User="$(id -un)")
    "${apt[@]}" update
    "${apt[@]}" install -y --download-only --no-install-recommends python3.11 libstdc++6 libgomp1
    for package in "$state"/cache/archives/*.deb; do dpkg -x "$package" "$root"; done
fi

platforms=(--python-version 3.11 --only-binary :all: --target "$root/site" --quiet --upgrade)
for tag in 2_17 2_24 2_26 2_27 2_28; do platforms+=(--platform "manylinux_${tag}_aarch64"); done
platforms+=(--platform manylinux2014_aarch64)
.venv/bin/pip wheel --quiet --no-deps --wheel-dir build/aarch64/wheel .
.venv/bin/pip install "${platforms[@]}" build/aarch64/wheel/*.whl
touch "$root/ready"

# LLVM and onnxruntime learn of the processor from this file, not from qemu.
case $cpu in
cortex-a72) part=0xd08 features="fp asimd evtstrm crc32 cpuid" ;;
cortex-a76) part=0xd0b features="fp asimd evtstrm crc32 atomics fphp asimdhp cpuid asimdrdm asimddp" ;;
*) echo "the processor must be cortex-a72 or cortex-a76" >&2 && exit 2 ;;
esac
printf 'processor\t: 0\nFeatures\t: %s\nCPU implementer\t: 0x41\nCPU architecture: 8\nCPU variant\t: 0x0\nCPU part\t: %s\nCPU revision\t: 1\n\n' \
    "$features" "$part" >"$root/proc/cpuinfo"

exec env -u OPENBLAS_CORETYPE PYTHONHOME="$root/usr" PYTHONPATH="$root/site" PYTHONSAFEPATH=1 \
    NUMBA_CACHE_DIR="$root/cache" qemu-aarch64-static -cpu "$cpu" -L "$root" "$root/usr/bin/python3.11" "$@"
