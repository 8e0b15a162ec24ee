#!/usr/bin/env bash
# Unpack Debian 13's sources of MicroPython and the Pico SDK into build/, for the examples' tests.
set -euo pipefail
cd "$(dirname "$0")/.."
[ -d build/sdks/micropython ] && [ -d build/sdks/pico-sdk ] && exit
mkdir -p build/sdks/lists/partial
cd build/sdks

mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" >sources.list
apt=(apt-get -qq -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=-
    -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD")
"${apt[@]}" update
"${apt[@]}" source --download-only micropython pico-sdk
for name in micropython pico-sdk; do
    mkdir -p "$name"
    tar -xf "$name"_*.orig.tar.* -C "$name" --strip-components=1
done
