#!/bin/bash
# Usage: read-tail PATH MAX_BYTES
# Prints the number of bytes skipped on a line, then the rest. Prints nothing for a missing file.
set -eu

[[ -e $1 ]] || exit 0
if [[ ! -f $1 || ! -r $1 ]]; then
  echo "Not a readable file" >&2
  exit 1
fi
size=$(stat -L -c %s -- "$1")
skipped=$((size > $2 ? size - $2 : 0))
echo "$skipped"
tail -c "+$((skipped + 1))" -- "$1" | head -c "$2"
