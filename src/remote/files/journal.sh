# shellcheck shell=bash
# The list of what the user has changed through us, so that none of it passes for a job's work.
# It is kept only once journal.ts has opened it, and is whole from the time of its file "from".

readonly journal=~/hpc-workbench/changes

# Usage: note_changes PATH... It never fails.
note_changes() {
  local path time size paths=()
  [[ -d $journal ]] || return 0
  for path; do [[ $path == */hpc-runs/* || ${path##*/} == .hpc-workbench* ]] || paths+=("$path"); done
  ((${#paths[@]})) || return 0
  size=$(stat -c %s -- "$journal/new") || size=0
  if ((size > 2000000)); then
    [[ ! $journal/old -nt $journal/from ]] || touch -r "$journal/old" -- "$journal/from" || true
    mv -f -- "$journal/new" "$journal/old" || true
  fi
  # By the clock of these files, which may not be the login node's.
  time=$(stat -c %.9Z -- "${paths[-1]%/*}/") &&
    printf "$time %s\0" "${paths[@]}" >>"$journal/new" || touch -- "$journal/from" || true
} 2>/dev/null
