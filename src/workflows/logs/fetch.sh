#!/bin/bash
# Usage: fetch-log NODE PATH QUOTED_PATH TIME SRUN_OPTION...
#
# Copies a file from a node's own disk to the same path here, and gives it the time TIME.

readonly node=$1 file=$2 draft=${2%/*}/.hpc-workbench.$$
trap 'rm -f -- "$draft"' EXIT
mkdir -p -- "${file%/*}/" || exit

# ssh also reaches a node that is full or drained, where the site lets users in.
ssh -n -o BatchMode=yes -o ConnectTimeout=5 -- "$node" "cat -- $3" >"$draft" 2>/dev/null ||
  srun "${@:5}" cat -- "$file" >"$draft" || exit
touch -d "@$4" -- "$draft" && mv -fT -- "$draft" "$file"
