#!/bin/bash
# Usage: results FOLDER SINCE FOLLOWS_LINKS
#
# Prints when the job in an own folder started, or nothing, and then "TYPE SIZE MODIFIED CHANGED MODE
# PATH" for each file and link that changed after SINCE, and "! 0 0 0 0 PATH" for each folder that
# can't be read. Links at the top are followed if FOLLOWS_LINKS is set. All records end in NUL.
shopt -s nullglob dotglob
export LC_ALL=C

cd -- "$1" || exit
printf '%s\0' "$(stat -c %.9Y .hpc-workbench/inherited 2>/dev/null)"

entries=()
for entry in ./*; do
  if [[ $3 || ! -L $entry || ! -d $entry ]]; then
    entries+=("$entry")
  elif [[ $(readlink -- "$entry") == *hpc-runs/"${PWD##*/}" ]]; then
    entries+=("$entry/")
  fi
done
((${#entries[@]})) || exit 0
# In an own folder, a link with a full path is one of ours.
own=() follow=-H
[[ $3 ]] || own=(! -lname '/*') follow=-P
expression=(
  -ignore_readdir_race
  \( -name __pycache__ -o -name .git -o -name hpc-runs -o -name '.hpc-workbench*' -o -path ./frozen-copies \) -prune -o
  -type d \( ! -readable -o ! -executable \) -printf '! 0 0 0 0 %p\0' -prune -o
  -xtype f "${own[@]}" \( -newerct "@$2" -o -newermt "@$2" \) -printf '%y %s %T@ %C@ %m %p\0'
)
# shellcheck disable=SC2016
printf '%s\0' "${entries[@]}" |
  FOLLOW=$follow xargs -0 bash -c 'exec find "$FOLLOW" "${@:$0+1}" "${@:1:$0}"' ${#expression[@]} "${expression[@]}"
exit 0
