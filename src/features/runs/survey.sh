#!/bin/bash
# shellcheck source-path=SCRIPTDIR
# Usage: survey PROJECT SINCE PROBED_ENTRIES PROBED_FOLDERS < FOLDERS
#
# Lists what a project's folder holds beside its code, with work that no data set can make grow.
# Each input record is "LIMIT ./PATH" for a folder to list, "- ./PATH" for one to pass by, or
# "+ ./PATH" for one to probe. Of the files in the listed ones, it names those that changed after
# SINCE, if that is given. It probes each other folder in them, for its first PROBED_ENTRIES entries.
#
# Prints the time, and then "TYPE TARGET_TYPE SIZE MODIFIED CHANGED ./PATH" for each entry. A listing
# that may be cut starts with "> LIMIT ./PATH". See births.sh for the rest. All records end in NUL.
export LC_ALL=C
source ./births.sh
readonly since=$2 probed_entries=$3 format='%y %Y %s %T@ %C@ %p\0'
probes_left=$4

printf '%s\0' "$(date +%s%3N)"
declare -A limits=()
folders=() probed=()
while IFS= read -r -d '' record; do
  if [[ $record == +* ]]; then probed+=("${record#* }"); else limits[${record#* }]=${record%% *}; fi
  [[ $record == [-+]* ]] || folders+=("${record#* }")
done
cd -- "$1" 2>/dev/null || exit 0
exec 2>/dev/null

source ./first.sh

# Usage: find_in ARRAY_ITEM... -- EXPRESSION...
find_in() {
  local count
  for ((count = 1; count <= $#; count++)); do [[ ${!count} != -- ]] || break; done
  ((count > 1)) || return 0
  # shellcheck disable=SC2016
  printf '%s\0' "${@:1:count-1}" |
    xargs -0 bash -c 'exec find -H "${@:$0+1}" "${@:1:$0}"' $(($# - count)) "${@:count+1}"
}

# A folder's size tells, at no cost, that it has thousands of entries.
small=() large=()
while IFS= read -r -d '' record; do
  if [[ $record == s* ]]; then small+=("${record:1}"); else large+=("${record:1}"); fi
done < <(find_in "${folders[@]}" -- -maxdepth 0 -type d \( -size -256k -printf 's%p\0' -o -printf 'l%p\0' \))

wanted=(! -type f)
if [[ $since ]]; then wanted+=(-o -newerct "@$since"); fi
list() {
  find_in "${small[@]}" -- -mindepth 1 -maxdepth 1 \( "${wanted[@]}" \) -printf "$format"
  for folder in "${large[@]}"; do
    printf '> %s %s\0' "${limits[$folder]}" "$folder"
    find -H "$folder" -mindepth 1 -maxdepth 1 -printf "$format" | first "${limits[$folder]}"
  done

  while IFS= read -r -d '' folder && ((probes_left > 0)); do
    [[ ${limits[$folder]} || ${folder##*/} == __pycache__ ]] && continue
    ((probes_left--))
    printf '> %s %s\0' "$probed_entries" "$folder"
    # Its own entries come first, as one of them may hold all the rest.
    {
      find -H "$folder" -mindepth 1 -maxdepth 1 -name __pycache__ -o -name hpc-runs -o -printf "$format" &&
        find -H "$folder" -mindepth 2 \( -path '*/__pycache__*' -o -path '*/hpc-runs/*' \) -prune -o -printf "$format"
    } | first "$probed_entries"
  done < <(
    for folder in "${probed[@]}"; do printf '%s\0' "$folder"; done
    find_in "${small[@]}" -- -mindepth 1 -maxdepth 1 ! -type f -xtype d -print0
    for folder in "${large[@]}"; do
      find -H "$folder" -mindepth 1 -maxdepth 1 -printf '%Y%p\0' | first "${limits[$folder]}" |
        sed -zn 's/^d//p'
    done
  )
}
if [[ $since ]]; then list | with_births; else list; fi
exit 0
