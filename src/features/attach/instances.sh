#!/bin/bash
# Usage: instances NODE SECONDS
#
# Prints the names of the user's Apptainer and Singularity instances on NODE, each ended by NUL.
# A job that is killed leaves its instance's file behind, so those from before SECONDS are left out.

for file in {"${APPTAINER_CONFIGDIR:-$HOME/.apptainer}","${SINGULARITY_CONFIGDIR:-$HOME/.singularity}"}/instances/{app,sing}/"$1"{,.*}/*/*/*.json; do
  [[ -f $file ]] || continue
  name=${file##*/}
  if (($(stat -c %Y -- "$file") >= $2)); then printf '%s\0' "${name%.json}"; fi
done
