#!/bin/bash
# shellcheck source-path=SCRIPTDIR
# Usage: changes PROJECT SINCE SECONDS SEEN FOUND < RECORDS
#
# Prints "journal TIME" for when that is whole. Then "input PATH" for each input that is there, and
# "KIND CHANGED MODIFIED BORN WRITERS PATH" for what has changed in it, at any depth. "cut" follows if
# the time was up before its end.
# A record is "input PATH", "sent PATH" for a file of the project, "edge TIME" in rising order, or
# "opened JOB LIST". SEEN and FOUND are the listings that the stage's job made as it ended and began.
export LC_ALL=C
readonly since=$2 deadline=$((SECONDS + $3)) seen=$4 found=$5
source ../../../remote/files/journal.sh
cd -- "$1" || exit 0
project=$(pwd -P)

inputs=() facts=()
while IFS= read -r -d '' record; do
  case $record in
    input\ *) inputs+=("${record#* }") ;;
    opened\ *)
      job=${record#* } && job=${job%% *}
      while IFS= read -r -d '' path; do facts+=("by $job $path"); done < <(sort -zu -- "${record#* * }" 2>/dev/null)
      ;;
    *) facts+=("$record") ;;
  esac
done

# The journal has other ways to a file than an input does, so the two meet by its inode.
# The folder around it stands for one that is gone.
stat --printf 'journal %.9Y\0' -- "$journal/from" 2>/dev/null
noted=()
while IFS= read -r -d '' record; do
  time=${record%% *} path=${record#* }
  [[ $path == /* && ${time%.*} -ge ${since%.*} ]] || continue
  until [[ -e $path || -L $path ]]; do path=${path%/} && path=${path%/*}/; done
  facts+=("noted $time $path") noted+=("$path")
done < <(cat -- "$journal/old" "$journal/new" 2>/dev/null)
while IFS= read -r -d '' record; do facts+=("$record"); done < <(
  printf '%s\0' "${noted[@]}" | xargs -0 stat --printf 'inode %d:%i %n\0' -- 2>/dev/null
)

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

# What was there as the stage began, and has gone while it ran.
taken=()
ended=$(stat -c %.9Y -- "$seen" 2>/dev/null)
while IFS= read -r -d '' record; do
  facts+=("had $record") path=${record#* }
  [[ ! $ended || $path == */ || ${listed[$path]} || -e $path || -L $path || ! -e ${path%/*} ]] || taken+=("$path")
done 2>/dev/null <"$found"

# Whether what is missing may have been there: it or a folder around it was, whose entries we don't know.
may_be_gone() {
  local path=$1
  until [[ ${listed[$path]} ]]; do [[ $path == */* ]] && path=${path%/*} || return; done
  [[ ${listed[$path]} == name ]]
}

note_gone() {
  local folder=${1%/*}
  until [[ -e $folder ]]; do folder=${folder%/*}; done
  printf 'g %s 0 0 - - %s\0' "$(stat -L -c %.9Z -- "$folder")" "$1"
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
  local path format='%A %.9Z %Y %.9W %u %d:%i %n\0'
  [[ -e $place ]] || { note_gone "$place" && return; }
  # What was in a deleted folder tells no more than that does.
  for path in "${gone[@]}"; do [[ $path != "$place"/* || ! -e ${path%/*} ]] || note_gone "$path"; done
  for path in "${taken[@]}"; do [[ $path != "$place"/* ]] || printf 'g %s 0 0 - - %s\0' "$ended" "$path"; done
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
  function like(path) { gsub(/[0-9]+/, "#", path); return path }
  # A name is as old as the first of its like that the stage found. What is not ours is older than any run.
  function birth(path, kind,  folder, first) {
    if ($5 != "-" && $5 != ENVIRON["user"]) return 1
    first = like(path) in had ? had[like(path)] : 0
    if ($4 + 0) return first && first + 0 < $4 + 0 ? first : $4
    if (first) return kind == "file" || kind == "gone" ? first : 0
    folder = path
    sub("[^/]*$", "", folder)
    return kind != "gone" && folder in whole ? $2 : 0
  }
  !is_walk {
    path = substr($0, length($1 $2) + 3)
    if ($1 == "edge") edge[++edges] = $2 + 0
    else if ($1 == "noted") noted[path] = $2
    else if ($1 == "inode") { if (noted[path] + 0 > ours[$2] + 0) ours[$2] = noted[path] }
    else if ($1 == "by") { if (!((key = $2 " " like(path)) in facts)) by[like(path)] = by[like(path)] $2 ","; facts[key] }
    else if ($1 != "had") facts[$0]
    else if (path ~ "/$") whole[path]
    else if (!had[key = like(path)] || $2 + 0 < had[key] + 0) had[key] = $2
    next
  }
  $1 == "cut" { is_cut = 1; next }
  $2 + 0 > ENVIRON["from"] + 0 {
    path = substr($0, length($1 $2 $3 $4 $5 $6) + 7)
    kind = $1 ~ /^d/ ? (("listed " path) in facts ? "listed" : "folder") : $1 == "g" ? "gone" : ("sent " path) in facts ? "sent" : "file"
    if ($6 in ours && kind != "sent" && ours[$6] + 0 > last_ours + 0) last_ours = ours[$6]
    born = kind == "file" && $6 in ours ? 1 : birth(path, kind)
    writers = like(path) in by ? by[like(path)] : ","
    path = substr(path, length(ENVIRON["place"]) + 1)
    times = kind " " span($2) " " span($3 + 1) " " span(born) " " writers " "
    for (room = 1000; !((times path) in last) && count >= room && sub("/[^/]*$", "", path); room += 100);
    if (!((times path) in last)) count++
    else if (last[times path] >= $2 + 0) next
    last[times path] = $2 + 0
    line[times path] = kind " " $2 " " $3 " " born " " writers " " path
  }
  END {
    for (key in line) print line[key]
    if (last_ours) print "ours " last_ours " 0 0 , "
    if (is_cut) print "cut"
  }'

as_lines() { tr '\n\0' '?\n'; }

for input in "${inputs[@]}"; do
  find_place "$input" || continue
  printf 'input %s\0' "$input"
  walk | as_lines | from=$since place=$place user=$UID awk "$sum_up" <(printf '%s\0' "${facts[@]}" | as_lines) is_walk=1 - | tr '\n' '\0'
done
exit 0
