#!/bin/bash
# Usage: changes PROJECT SINCE SECONDS SEEN < RECORDS
#
# Prints "input PATH" for each input that is there, and then "KIND CHANGED MODIFIED BORN PATH" for what
# has changed in it, at any depth. "cut" follows if the time was up before its end.
# A record is "input PATH", "sent PATH" for a file of the project, or "edge TIME" in rising order.
# SEEN is the listing that the stage's job made as it ended.
export LC_ALL=C
readonly since=$2 deadline=$((SECONDS + $3)) seen=$4
cd -- "$1" || exit 0
project=$(pwd -P)

inputs=() facts=()
while IFS= read -r -d '' record; do
  if [[ $record == input\ * ]]; then inputs+=("${record#* }"); else facts+=("$record"); fi
done

# A folder's own time tells only of its last change, which hides a delete before it.
gone=()
declare -A listed=()
while IFS= read -r -d '' path; do
  if [[ $path == */ ]]; then
    facts+=("listed ${path%/}") listed[${path%/}]=whole
  elif [[ -e $path || -L $path ]]; then
    listed[$path]=${listed[$path]:-name}
  else
    gone+=("$path") listed[$path]=name
  fi
done 2>/dev/null <"$seen"

# Whether what is missing may have been there: it or a folder around it was, whose entries we don't know.
may_be_gone() {
  local path=$1
  until [[ ${listed[$path]} ]]; do [[ $path == */* ]] && path=${path%/*} || return; done
  [[ ${listed[$path]} == name ]]
}

note_gone() {
  local folder=${1%/*}
  until [[ -e $folder ]]; do folder=${folder%/*}; done
  printf 'g %s 0 0 %s\0' "$(stat -L -c %.9Z -- "$folder")" "$1"
}

# Sets $place to where an input is, which may start with "~" or a variable.
find_place() {
  local name=${1%%/*}
  case $1 in
    \~/*) place=$HOME/${1#*/} ;;
    \$*) place=$(printenv "${name#?}") && place+=/${1#*/} ;;
    /*) place=$1 ;;
    *) place=./$1 && { [[ -e $place || " ${gone[*]}" == *" $place/"* ]] || may_be_gone "$place"; return; } ;;
  esac && [[ $place == /* && -e $place && $project/ != "$(realpath -- "$place")"/* ]]
}

# A link may have been pointed elsewhere, and what it leads to may have changed.
walk() {
  local path format='%A %.9Z %Y %W %n\0'
  [[ -e $place ]] || { note_gone "$place" && return; }
  # What was in a deleted folder tells no more than that does.
  for path in "${gone[@]}"; do [[ $path != "$place"/* || ! -e ${path%/*} ]] || note_gone "$path"; done
  ((SECONDS < deadline)) || { printf 'cut\0' && return; }
  # shellcheck disable=SC2016
  timeout $((deadline - SECONDS)) stdbuf -o0 find -L "$place" \( -name __pycache__ -o -name hpc-runs \) -prune -o \
    \( -newerct "@$since" -o -xtype l \) -print0 |
    xargs -0r sh -c 'stat --printf "$0" -- "$@"; stat -L --printf "$0" -- "$@"' "$format"
  ((PIPESTATUS[0] != 124)) || printf 'cut\0'
} 2>/dev/null

# Of those whose times lie between the same edges, the last change stands for all at its path.
# Once there are many, they count as their folder's, so that a million new files make a short answer.
# shellcheck disable=SC2016
readonly sum_up='
  function span(time,  low, high, middle) {
    for (high = edges; low < high; ) if (edge[middle = int((low + high + 1) / 2)] < time + 0) low = middle; else high = middle - 1
    return low + 0
  }
  !is_walk { if ($1 == "edge") edge[++edges] = $2 + 0; else facts[$0]; next }
  $1 == "cut" { is_cut = 1; next }
  $2 + 0 > ENVIRON["from"] + 0 {
    path = substr($0, length($1 $2 $3 $4) + 5)
    kind = $1 ~ /^d/ ? (("listed " path) in facts ? "listed" : "folder") : $1 == "g" ? "gone" : ("sent " path) in facts ? "sent" : "file"
    path = substr(path, length(ENVIRON["place"]) + 1)
    times = kind " " span($2) " " span($3 + 1) " " span($4 + 1) " "
    for (room = 1000; !((times path) in last) && count >= room && sub("/[^/]*$", "", path); room += 100);
    if (!((times path) in last)) count++
    else if (last[times path] >= $2 + 0) next
    last[times path] = $2 + 0
    line[times path] = kind " " $2 " " $3 " " $4 " " path
  }
  END { for (key in line) print line[key]; if (is_cut) print "cut" }'

as_lines() { tr '\n\0' '?\n'; }

for input in "${inputs[@]}"; do
  find_place "$input" || continue
  printf 'input %s\0' "$input"
  walk | as_lines | from=$since place=$place awk "$sum_up" <(printf '%s\0' "${facts[@]}" | as_lines) is_walk=1 - | tr '\n' '\0'
done
exit 0
