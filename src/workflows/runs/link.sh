#!/bin/bash
# Usage: link.sh PROJECT OWN_FOLDER
#
# Runs as a job starts, and gives its own folder what did not exist at submit: the results of the
# jobs that it depends on, and data that the user has put in the project's folder since.
# The lists beside it have records that end in NUL, and paths that start with "./".
shopt -s nullglob dotglob extglob
export LC_ALL=C
readonly project=$1 own=$2 lists=$2/.hpc-workbench

declare -A skipped=()
skip_all_in() {
  local path
  if [[ -e $1 ]]; then while IFS= read -r -d '' path; do skipped[$path]=1; done <"$1"; fi
}

first() { tr '\0\n' '\n\0' | head -n "$1" | tr '\0\n' '\n\0'; }

# shellcheck source-path=SCRIPTDIR
source ./inherit.sh

# A purge may have taken files while the job waited. The project's will do if they are the same.
check_code() {
  local path missing=()
  cd -- "$own" || return
  while IFS= read -r -d '' path; do [[ -e $path ]] || missing+=("$path"); done <"$lists/files"
  ((${#missing[@]})) && [[ ! -e $lists/inherited ]] || return 0
  (cd -- "$project" && printf '%s\0' "${missing[@]}" | xargs -0 cp -p --parents -t "$own" -- 2>/dev/null)
  sha256sum --status -c "$lists/sums" 2>/dev/null && return
  printf '%s\0' "${missing[@]}" | xargs -0 rm -f --
  echo "HPC Workbench: ${missing[0]#./} has been deleted from $own. Resubmit the job with the same code." >&2
  return 1
}

# Prints "START END" for each time since $1 in which a batch job may have written in the project.
runs_in_project() {
  local name now config queue accounted from
  for name in ${!SQUEUE_*} ${!SACCT_*}; do unset "$name"; done
  export SLURM_TIME_FORMAT=%s
  now=$(date +%s)
  queue=$(squeue -h -u "$UID" -t all -o '%S|%e|%j|%N|%F|%T|%Z') && config=$(scontrol show config) || return
  # Many sites' nodes can't reach accounting. Then any job that Slurm has forgotten may have written.
  if ! accounted=$(timeout 10 sacct -nXPD -u "$UID" -S "now-$((now - $1 + 60))" -E now+60 \
    -s CA,CD,F,TO,OOM,PR,NF,RQ -o Start,End,JobName,NodeList,JobID,State,WorkDir 2>/dev/null); then
    from=$(awk -v since="$1" '$1 >= since { print; exit }' "$project/hpc-runs/.submits" 2>/dev/null)
    if grep -qvxFf <(cut -d '|' -f 5 <<<"$queue") "$lists/earlier-jobs"; then from=$1; fi
    [[ ! $from ]] || echo "$from $((now - $(awk '/^MinJobAge/ { print $3 }' <<<"$config") + 1))"
  fi
  printf '%s\n' "$queue" "$accounted" | PROJECT=$project/ awk -F '|' -v grace="$(awk '/^KillWait/ { print $3 }' <<<"$config")" '
    $1 ~ /^[0-9]+$/ && $3 !~ /^(vscode|shell)$/ && $4 !~ /^(None assigned)?$/ &&
      index($7 "/", ENVIRON["PROJECT"]) == 1 && index($7, ENVIRON["PROJECT"] "hpc-runs/") != 1 {
        print $1, $2 ~ /^[0-9]+$/ && $6 != "COMPLETING" ? $2 + 1 + ($6 ~ /^(COMPLETED|FAILED)/ ? 0 : grace) : "9999999999"
      }'
}

# What is small is copied, as at the submit.
take_new_inputs() {
  local folders=() new=() path runs placed_at
  placed_at=$(stat -c %Y -- "$lists/folders")
  skipped=([./frozen-copies]=1)
  skip_all_in "$lists/files"
  skip_all_in "$lists/left-out"
  skip_all_in "$project/hpc-runs/.sent"
  cd -- "$project" || return
  while IFS= read -r -d '' path; do folders+=("$path"); done <"$lists/folders"
  while IFS= read -r -d '' path; do
    [[ ${skipped[$path]} || -L $own/$path ]] && continue
    if [[ ! -e $own/$path || -f $path && $path -nt $own/$path ]]; then new+=("$path"); fi
  done < <(
    # shellcheck disable=SC2016
    printf '%s\0' "${folders[@]}" | xargs -0 sh -c 'find -H "$@" -mindepth 1 -maxdepth 1 -newerct "@$0" \
      ! -name __pycache__ ! -name hpc-runs ! -name ".hpc-workbench*" ! -name "slurm-*.out" -print0' $((placed_at - 5)) 2>/dev/null |
      first 10000
  )
  ((${#new[@]})) && runs=$(runs_in_project "$placed_at") || return 0
  for path in "${new[@]:0:1000}"; do
    find -H "$path" -printf '%T@\n%C@\n' 2>/dev/null | head -n 1000 | RUNS=$runs awk '
      BEGIN { count = split(ENVIRON["RUNS"], ends, /[ \n]/) }
      { for (i = 1; i < count; i += 2) if (ends[i] <= $1 && $1 < ends[i + 1]) exit 1 }' || continue
    if [[ ! -L $path ]] && find "$path" -printf '%s\n' | head -n 101 | awk '{ sum += $1 } END { exit NR > 100 || sum > 2 ^ 28 }'; then
      cp -a --parents -t "$own" -- "$path" && find "$path" ! -type d -print0 >>"$lists/copies-of-inputs"
    else
      ln -sfT -- "$project/${path#./}" "$own/$path" && printf '%s\0' "$path" >>"$lists/links"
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

check_code && inherit_from_all || exit
take_new_inputs
[[ -e $lists/inherited ]] || : >"$lists/inherited"
: >"$lists/started"
