#!/bin/bash
# shellcheck source-path=SCRIPTDIR
# Usage: named PROJECT FOLDER... < PATHS
#
# Lists the files at or below these paths in each folder, as "FOLDER_NUMBER IS_IN_PROJECT PATH".
# A file is named for the first folder that has it. All records end in NUL.
source ./first.sh
declare -A seen=()
paths=() number=0
while IFS= read -r -d '' path; do paths+=("$path"); done
for folder in "${@:2}"; do
  ((number++))
  found=()
  cd -- "$folder" 2>/dev/null || continue
  # A link into the project's folder is an input.
  for path in "${paths[@]}"; do [[ ! -e $path || $path -ef $1/$path ]] || found+=("$path"); done
  ((${#found[@]})) || continue
  while IFS= read -r -d '' path; do
    [[ ! ${seen[$path]} ]] || continue
    seen[$path]=1
    if [[ -e $1/$path ]]; then is_there=1; else is_there=0; fi
    printf '%s\0' "$number $is_there ${path#./}"
  done < <(find -H "${found[@]}" -name __pycache__ -prune -o -type f -print0 2>/dev/null | first 1000)
done
exit 0
