#!/bin/bash
# Usage: leftovers NOTES < FOLDERS
#
# For each folder, prints its lines of "JOB STATUS ...", "lost PATH" if one of its results is gone,
# and "began TIME" and "ended TIME" for its job. Then come the records in the file NOTES.
export LC_ALL=C
readonly lists=.hpc-workbench

starts=() outcomes=()
while IFS= read -r -d '' folder; do
  [[ ! -e $folder/$lists/inherited ]] || starts+=("$folder/$lists/inherited")
  [[ -e $folder/$lists/outcome ]] || continue
  outcomes+=("$folder/$lists/outcome")
  while IFS= read -r line; do printf 'outcome %s\0' "$line"; done <"$folder/$lists/outcome"
  while IFS= read -r -d '' path; do
    [[ -e $folder/$path ]] || { printf 'lost %s\0' "${path#./}" && break; }
  done 2>/dev/null <"$folder/$lists/wrote"
done
((${#starts[@]} == 0)) || printf '%s\0' "${starts[@]}" | xargs -0 stat --printf 'began %.9Y\0' --
((${#outcomes[@]} == 0)) || printf '%s\0' "${outcomes[@]}" | xargs -0 stat --printf 'ended %.9Y\0' --
cat -- "$1" 2>/dev/null
exit 0
