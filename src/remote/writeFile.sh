#!/bin/bash
# Usage: write-file PATH SIZE < CONTENT
set -eu

draft=${1%/*}/.hpc-workbench.$$.$RANDOM
mkdir -p -- "${1%/*}"
trap 'rm -f -- "$draft"' EXIT
(umask 077 && cat >"$draft")
# Stopping a request also ends its input early.
(($(wc -c <"$draft") == $2))
chmod u+x -- "$draft"
mv -fT -- "$draft" "$1"
