#!/bin/bash
# Usage: link.sh PROJECT OWN_FOLDER
#
# Runs as a job starts, and gives its own folder what did not exist at submit: the results of the
# jobs that it depends on, and data that the user has put in the project's folder since.
# The lists beside it have records that end in NUL, and paths that start with "./".
shopt -s nullglob dotglob extglob
export LC_ALL=C
readonly project=$1 own=$2 lists=$2/.hpc-workbench

# Results up to this much are copied, so that the job can't change them. More gets one link.
readonly most_files=2000 most_bytes=$((2 * 1024 ** 3))

declare -A skipped=()
skip_all_in() {
  local path
  if [[ -e $1 ]]; then while IFS= read -r -d '' path; do skipped[$path]=1; done <"$1"; fi
}

first() { tr '\0\n' '\n\0' | head -n "$1" | tr '\0\n' '\n\0'; }

# Usage: inherit FOLDER, in a dependency's folder, where it wrote after $since.
inherit() {
  local entry size path files bytes count
  for entry in "$1"/*/ "$1"; do
    entry=${entry%/} files=() bytes=0 count=0
    [[ $entry != "$1" && (-L $own/$entry || ${skipped[$entry]}) ]] && continue
    # A link that the job made is copied as one. Through the user's, as to scratch, it may have written.
    [[ $entry != "$1" && -L $entry && (! . -ef $project || $(find "$entry" -maxdepth 0 -newerct "@$since")) ]] && continue
    [[ ${entry##*/} == @(__pycache__|.hpc-workbench*) ]] && continue
    local scope=(-name __pycache__ -prune -o "${inputs[@]}") most=$((most_files + 1))
    if [[ $entry == "$1" ]]; then scope=(-maxdepth 1 -mindepth 1) most=-0; fi
    while IFS=' ' read -r -d '' size path; do
      ((count++))
      path=${path%/}
      [[ ${skipped[$path]} || -L $own/$path && $own/$path -ef $path ]] && continue
      files+=("$path")
      ((bytes += size))
    done < <(find -H "$entry" "${scope[@]}" \( ! -type d -o -empty \) -newerct "@$since" -printf '%s %p/\0' | first "$most")

    if ((count <= most_files && bytes <= most_bytes)); then
      copy_results "${files[@]}"
    elif [[ $entry == "$1" ]]; then
      mkdir -p -- "$own/$1" && printf '%s\0' "${files[@]/#./$PWD}" | xargs -0r ln -sf -t "$own/$1" --
    elif [[ ! -e $own/$entry ]] || rmdir -- "$own/$entry" 2>/dev/null; then
      mkdir -p -- "$own/$1" && ln -sT -- "$PWD/${entry#./}" "$own/$entry" &&
        echo "HPC Workbench: ${entry#./} is too large to copy, so it is shared with job $job." >&2
    else
      inherit "$entry"
    fi || return
  done
}

# A file that this job has changed stays, and one that replaces a link must not write through it.
copy_results() {
  local path wanted=()
  for path; do
    if [[ ! -e $lists/inherited && ! ${copied[$path]} || $path -nt $own/$path ]]; then wanted+=("$path"); fi
    copied[$path]=1
  done
  ((${#wanted[@]} == 0)) ||
    printf '%s\0' "${wanted[@]}" | xargs -0 cp -a --reflink=auto --remove-destination --parents -t "$own" --
}

inherit_from_all() {
  local job source since inputs=() path number=0
  declare -A copied=()
  while IFS= read -r -d '' path; do inputs+=(-path "${path//[][*?\\]/?}" -prune -o); done <"$lists/linked-folders"
  while IFS=' ' read -r -d '' job since source; do
    skipped=()
    skip_all_in "$lists/code-of-$((number++))"
    [[ -e $source ]] || continue
    cd -- "$source" && inherit . && continue
    echo "HPC Workbench: can't give this job the results of job $job, which are in $source" >&2
    return 1
  done <"$lists/dependencies"
}

# Prints "START END" for each time since $1 in which a batch job may have written in the project.
runs_in_project() {
  local name now queue accounted from
  for name in ${!SQUEUE_*} ${!SACCT_*}; do unset "$name"; done
  export SLURM_TIME_FORMAT=%s
  now=$(date +%s)
  queue=$(squeue -h -u "$UID" -t all -o '%S|%e|%j|%N|%F|%Z') || return
  # Many sites' nodes can't reach accounting. Then any job that Slurm has forgotten may have written.
  if ! accounted=$(timeout 10 sacct -nXPD -u "$UID" -S "now-$((now - $1 + 60))" -E now+60 \
    -s CA,CD,F,TO,OOM,PR,NF,RQ -o Start,End,JobName,NodeList,JobID,WorkDir 2>/dev/null); then
    from=$(awk -v since="$1" '$1 >= since { print; exit }' "$project/hpc-runs/.submits" 2>/dev/null)
    if grep -qvxFf <(cut -d '|' -f 5 <<<"$queue") "$lists/earlier-jobs"; then from=$1; fi
    [[ ! $from ]] || echo "$from $((now - $(scontrol show config | awk '/^MinJobAge/ { print $3 }') + 1))"
  fi
  printf '%s\n' "$queue" "$accounted" | PROJECT=$project/ awk -F '|' '
    $1 ~ /^[0-9]+$/ && $3 !~ /^(vscode|shell)$/ && $4 !~ /^(None assigned)?$/ &&
      index($6 "/", ENVIRON["PROJECT"]) == 1 && index($6, ENVIRON["PROJECT"] "hpc-runs/") != 1 {
        print $1, $2 ~ /^[0-9]+$/ ? $2 + 1 : "9999999999"
      }'
}

link_new_inputs() {
  local folders=() new=() path runs placed_at
  placed_at=$(stat -c %Y -- "$lists/folders")
  skipped=([./hpc-runs]=1 [./frozen-copies]=1)
  skip_all_in "$lists/left-out"
  skip_all_in "$project/hpc-runs/.sent"
  cd -- "$project" || return
  while IFS= read -r -d '' path; do folders+=("$path"); done <"$lists/folders"
  while IFS= read -r -d '' path; do
    [[ ${skipped[$path]} || -e $own/$path || -L $own/$path ]] || new+=("$path")
  done < <(
    # shellcheck disable=SC2016
    printf '%s\0' "${folders[@]}" | xargs -0 sh -c 'find -H "$@" -mindepth 1 -maxdepth 1 -newerct "@$0" \
      ! -name __pycache__ ! -name ".hpc-workbench*" ! -name "slurm-*.out" -print0' $((placed_at - 5)) 2>/dev/null |
      first 10000
  )
  ((${#new[@]})) && runs=$(runs_in_project "$placed_at") || return 0
  for path in "${new[@]:0:1000}"; do
    find -H "$path" -printf '%T@\n%C@\n' 2>/dev/null | head -n 1000 | RUNS=$runs awk '
      BEGIN { count = split(ENVIRON["RUNS"], ends, /[ \n]/) }
      { for (i = 1; i < count; i += 2) if (ends[i] <= $1 && $1 < ends[i + 1]) exit 1 }' || continue
    if [[ ! -L $path && $(find "$path" -maxdepth 0 -type d -empty) ]]; then
      mkdir -- "$own/$path" && chmod --reference="$path" -- "$own/$path"
    else
      ln -sT -- "$project/${path#./}" "$own/$path" && printf '%s\0' "$path" >>"$lists/links"
    fi
  done
  return 0
}

stop_if_done() { [[ ! -e $lists/started || -e $lists/for-each-task ]] || exit 0; }

# An array's tasks start together. Not every file system has flock, and all have mkdir.
until stop_if_done && refusal=$(mkdir -- "$lists/lock" 2>&1); do
  if [[ $refusal != *'File exists'* ]]; then
    echo "HPC Workbench: $refusal" >&2
    exit 1
  fi
  # Its holder keeps it fresh, unless it was killed.
  find "$lists/lock" -maxdepth 0 -mmin +2 -delete 2>/dev/null
  sleep 0.2
done
exec 3> >(while read -rt 20 || (($? > 128)); do touch -c -- "$lists/lock"; done)
trap 'rmdir -- "$lists/lock"' EXIT
stop_if_done

if [[ ! -e $lists/inherited || -e $lists/for-each-task ]]; then inherit_from_all || exit; fi
link_new_inputs
[[ -e $lists/inherited ]] || : >"$lists/inherited"
: >"$lists/started"
