#!/bin/bash
# Usage: scripts FILE...
#
# Prints those that start with #!, each ended by NUL.

for file; do
  if [[ -f $file ]] && read -rn 2 start <"$file" && [[ $start == '#!' ]]; then printf '%s\0' "$file"; fi
done
