#!/bin/bash
# Prints the names that --environment finds in the EDF search path, each ended by NUL.

IFS=: read -ra folders <<<"${EDF_PATH:-$HOME/.edf}"
for folder in "${folders[@]}"; do
  for file in "$folder"/*.toml; do
    name=${file##*/}
    if [[ -f $file ]]; then printf '%s\0' "${name%.toml}"; fi
  done
done
