# shellcheck shell=bash disable=SC2154,SC2034
# Runs beside a job until its script ends, and tells of what nothing could prevent as it started.
# What it finds goes to the log, and for good to the list that notices.ts reads.

readonly notices=$project/hpc-runs/.noticed-$UID/${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}
readonly most_said=5 most_noted=50
declare -A judged=()
noted=0 watched=()

# Usage: notice KIND PATH WORDS
notice() {
  ((++noted > most_said)) || say "$3" 2>&8
  ((noted > most_noted)) || grep -qzFx -- "$1 ${2#./}" "$notices" ||
    { mkdir -p -- "${notices%/*}" && each "$1 ${2#./}" >>"$notices"; }
}

# The links that we chose to make, unlike those that the user has asked for.
list_borrowed() {
  local path
  skipped=()
  skip_all_in "$lists/shared"
  skip_all_in "$lists/always-linked"
  while IFS= read -r -d '' path; do
    [[ $path == */.* || -e $own/$path/pyvenv.cfg || -e $own/$path/conda-meta || ! $own/$path -ef $project/$path ]] && continue
    [[ $own/$path -ef /dev/fd/2 || $own/$path -ef /dev/fd/9 ]] || is_skipped "$path" || each "$path"
  done <"$lists/stand-ins" >"$lists/borrowed"
  [[ -s $lists/borrowed ]] || rm -f -- "$lists/borrowed"
}

choose_watched() {
  local path script=''
  # Slurm runs its own copy of a shell script.
  [[ ! $batch_script ]] || IFS= read -r -d '' script <"$lists/script"
  for path in "${script/.hpc-workbench-job-"${own##*/}"-/}" "${ours[@]}"; do judged[${path:-.}]=1; done
  while IFS= read -r -d '' path; do watched+=("$path"); done < <(paths_of f | grep -ziE "$programs|$settings|\.json\$")
}

look_for_edits() {
  local path
  while IFS= read -r -d '' path; do
    [[ ${judged[$path]} || -f $path && $(sha256sum <"$path") == "${version[$path]##* }"* ]] && continue
    is_running || return
    judged[$path]=1
    [[ $(writer_of "$path") != user ]] ||
      notice edited "$path" "${path#./} was changed or deleted while this job ran, so it may run other code than was submitted."
  done < <(
    { each "${watched[@]}" && each "${watched[@]}" | find_each -type f ! -newerct "@$(<"$lists/checked")" -print0; } |
      sort -z | uniq -zu
  )
}

# Prints the folders in /proc of the job's programs on this node. A container may have lost its id,
# and a window that is attached to it has that, but not our hooks.
processes() {
  local file
  for file in $(printf '%s\n' /proc/[0-9]*/environ | xargs grep -lsFz -- "$lists/"); do
    [[ $(grep -z ^SLURM_JOB_ID= "$file" | tr -d '\0') != ?(SLURM_JOB_ID=$SLURM_JOB_ID) ]] || echo "${file%/*}"
  done
}

# Prints "USE PATH" for what they have open, have mapped, work in or were given. A use is r, w or d.
in_use() {
  local process name
  for process in $(processes); do
    read -r name <"$process/comm"
    # git looks for its repository in the folders above.
    [[ $name != git* ]] || continue
    find "$process/fd" -type l \( -perm -200 -printf 'w %l\0' -o -printf 'r %l\0' \)
    grep -F -- " $project/" "$process/maps" | sed 's|^[^/]*|r |' | tr '\n' '\0'
    # Python has redirect.py for the rest.
    ! grep -qz '^[^ ]*python[0-9.]*$' "$process/cmdline" || continue
    find "$process/cwd" -printf 'd %l\0'
    # A script is soon closed again.
    grep -z ^/ "$process/cmdline" | xargs -0r realpath -ze -- | sed -z 's/^/r /'
  done | grep -zF -- " $project" | sort -zu
}

look_at_processes() {
  local use file path
  while IFS= read -r -d '' use; do
    file=${use:2} && path=.${file#"$project"}
    [[ $file/ == "$project"/* && $path/ != @(./hpc-runs/*|*/.git/*|*/__pycache__/*|*.egg-info/*|*.lock/) && ! ${judged[$use]} ]] || continue
    [[ -e $file && ! $file -ef /dev/fd/8 && ! $file -ef /dev/fd/9 ]] || continue
    if [[ $use == w* ]]; then
      [[ ! $file -ef $own/$path ]] || is_skipped "$path" || continue
      # redirect.py may have told of it.
      grep -qzFx -- "wrote ${path#./}" "$notices" ||
        notice wrote "$path" "this job has a folder of its own, but writes $file, which other jobs share."
    elif [[ $file -ef $own/$path ]]; then
      continue
    elif [[ $use == d* ]] || { [[ -f $file && (-e $own/$path || -x $file || ${path,,} =~ $programs) ]] && ! cmp -s -- "$file" "$own/$path"; }; then
      notice used "$path" "this job has a folder of its own, but uses $file, which is not as the job has it. Look for a link, a wrapper or a build that leads there."
    fi
    judged[$use]=1
  done < <(in_use)
}

is_running() {
  local state
  read -r state <"/proc/$hpc_pid/stat" && [[ ${state##*) } != Z* ]]
}

# Usage: pause SECONDS. It starts no process, and fails once the job's script has ended.
pause() {
  local left
  for ((left = $1; left > 0; left--)); do
    read -rt 1 -u 7
    is_running || return
  done
}

# Usage: watch_job edits|processes. It looks less and less often, and least where a look loads the
# file system: for much code, and in an array.
watch_job() {
  local gap=1 load=0 tasks=${SLURM_ARRAY_TASK_COUNT:-1}
  trap '' USR1 USR2
  exec 7<> <(:)
  pause 1 && cd -- "$project" || return
  renice -n 19 -p "$BASHPID"
  if [[ $1 == edits ]]; then
    choose_watched
    load=$((${#watched[@]} * (tasks < 50 ? tasks : 50) / 50))
  else
    skipped=()
    skip_all_in "$lists/borrowed"
  fi
  while pause $((load + RANDOM % (load + 1))); do
    if [[ $1 == edits ]]; then look_for_edits; else look_at_processes; fi
    pause "$gap" || return
    ((gap = gap < 16 ? gap * 2 : 30))
  done
}

# It outlives prepare.sh, so a wait in the job's script doesn't wait for it.
start_watching() {
  [[ ${HPC_WATCHED-} == "$SLURM_JOB_ID" ]] || { watch_job "$1" 8>&2 </dev/null &>/dev/null & }
}
