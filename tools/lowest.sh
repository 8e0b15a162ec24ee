#!/usr/bin/env bash
# Print pip constraints that pin each dependency, and each extra's, to its lower bound.
grep -oE '"[a-z0-9-]+>=[0-9.]+' "$(dirname "$0")/../pyproject.toml" | sed 's/"//; s/>=/==/'
