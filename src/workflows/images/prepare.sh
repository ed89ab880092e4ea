#!/bin/bash
# Usage: prepare-build STAGING OUTPUT
# Clears away what the last build of OUTPUT was sent, and makes sure that OUTPUT can be written.
set -e

rm -rf -- "$1/context"
mkdir -p -- "$1/context" "${2%/*}/"
# Others can often read a scratch or project area, and sources may hold secrets.
chmod 700 -- "$1"
[[ -w ${2%/*}/ ]] || { echo "${2%/*}: Permission denied" >&2 && false; }
