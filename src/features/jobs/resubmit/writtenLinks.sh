#!/bin/bash
# Usage: written-links FOLDER SECONDS
#
# Prints the links that lead out of FOLDER to what can be written, each after a letter and ended by
# NUL: w if something there may have been written since that time, and otherwise r.

files=()
while IFS= read -r -d '' link; do
  if [[ -e $link && ! -w $link ]]; then continue; fi
  if [[ -f $link ]]; then
    files+=("$link")
  elif ((SECONDS < 20)) && new=$(timeout 5 find -H "$link" -newermt "@$2" -print -quit) && [[ ! $new ]]; then
    printf 'r%s\0' "$link"
  else
    printf 'w%s\0' "$link"
  fi
done < <(find "$1" -type l -lname '/*' -print0)

for ((at = 0; at < ${#files[@]}; at += 500)); do
  find -H "${files[@]:at:500}" -newermt "@$2" -printf 'w%p\0' -o -printf 'r%p\0'
done
exit 0
