#!/bin/bash
# shellcheck source-path=SCRIPTDIR
# Usage: sweep.sh open|close POINT_FOLDER
#
# A sweep's own folder is the pattern for those of its points, which are own folders too. Each is made
# as its task starts and cleared as that ends, so only the running points have a copy of the code.
export LC_ALL=C
PATH=$(tr : '\n' <<<"$PATH" | grep -v '/\.hpc-workbench/bin$' | paste -sd :)
readonly lists=.hpc-workbench point=$2 sweep=${2%/*/*/*}

source ../copies.sh
source ../clear.sh

# Passes on the paths that the sweep's folder has and the point's lacks. prepare.sh sees to a purge.
lacking() {
  local path
  while IFS= read -r -d '' path; do
    [[ -e $point/$path || -L $point/$path || ! -e $path && ! -L $path ]] || printf '%s\0' "$path"
  done
}

copy() { xargs -0r cp -a --reflink=auto --parents -t "$point" "$@" --; }

open_point() {
  local path place
  mkdir -p -- "$point/$lists" || return
  [[ ! -e $point/$lists/files ]] || (cd -- "$point" && clear_folder)
  cd -- "$sweep" || return
  while IFS= read -r -d '' path; do
    [[ -L $path && ! -e $point/$path ]] || continue
    place=$(readlink -- "$path")/${point##*/}
    (umask 077 && mkdir -p -- "$place") && ln -sfT -- "$place" "$point/$path" || return
  done <"$lists/elsewhere"
  lacking <"$lists/folders" | tar -chf - --acls --no-recursion --null -T - | tar -C "$point" -xpf - --acls 2>/dev/null
  # A file of the project that an earlier run of this point changed is a result, and is kept.
  while IFS= read -r -d '' path; do [[ ! -e $path ]] || printf '%s\0' "$path"; done <"$lists/files" | copy --backup=numbered || return
  { sed -z 1d "$lists/copies-of-inputs" && cat "$lists/links"; } | lacking | copy || return
  find "$lists" -maxdepth 1 -type f ! -name points ! -name found ! -name seen ! -name opened ! -name start.sh -print0 | copy || return
  sed -n "$((${point##*/} + 1))p" "$lists/points" >"$point/hpc-point.json" &&
    echo "$SLURM_ARRAY_JOB_ID" >"$point/$lists/job"
}

case $1 in
  open)
    # A task that goes on after a time limit finds its folder as it left it.
    [[ -e $point/$lists/started && $(<"$point/$lists/job") == "$SLURM_ARRAY_JOB_ID" ]] || open_point ||
      { echo "HPC Workbench: can't make this point's folder, $point. Check that your quota has room." >&2 && exit 1; }
    ;;
  close) cd -- "$point" && clear_folder ;;
esac
