#!/bin/bash
# Usage: prepare-build STAGING OUTPUT DRAFT...
# Clears away what the last build of OUTPUT was sent, and makes sure that OUTPUT can be written.
# Each DRAFT names a part of a file, which is spared so that its upload can resume.
set -e

spared=()
for draft in "${@:3}"; do spared+=(! -name "$draft"); done
mkdir -p -- "$1/context" "${2%/*}/"
find "$1/context" -mindepth 1 "${spared[@]}" \( ! -type d -o -empty \) -delete
# Others can often read a scratch or project area, and sources may hold secrets.
chmod 700 -- "$1"
[[ -w ${2%/*}/ ]] || { echo "${2%/*}: Permission denied" >&2 && false; }
