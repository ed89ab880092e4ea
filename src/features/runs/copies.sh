# shellcheck shell=bash
# The copies of inputs and of other jobs' results, in the own folder that is the working directory.

# Prints the paths, each ended by NUL, of those that are still as their originals are.
# A list of copies has the folder that they came from as its first record.
unchanged_copies() {
  local list source side path
  for list in .hpc-workbench/copies-*; do
    IFS= read -r -d '' source <"$list" || continue
    for side in . "$source"; do
      # shellcheck disable=SC2016
      sed -z 1d "$list" | sort -zu | (cd -- "$side" &&
        xargs -0r sh -c 'find "$@" -maxdepth 0 ! -type d -printf "%s %T@ %p\0"' -)
    done | sort -z | uniq -zd | while IFS= read -r -d '' path; do
      path=${path#* * }
      # Through a link that the job has made, it would be the original itself.
      [[ ${path%/*} -ef $source/${path%/*} ]] || printf '%s\0' "$path"
    done
  done 2>/dev/null
}

all_copies() { sed -sz 1d .hpc-workbench/copies-* /dev/null 2>/dev/null; }

# Prints the copies that its job has deleted or moved.
deleted_copies() {
  local path
  if [[ -e .hpc-workbench/started ]]; then
    all_copies | while IFS= read -r -d '' path; do [[ -e $path || -L $path ]] || printf '%s\0' "$path"; done
  else
    cat .hpc-workbench/deleted 2>/dev/null
  fi
}

# Prints the copies of inputs whose originals have been deleted or moved, and that no job has changed.
gone_inputs() {
  local ours=.hpc-workbench source path unchanged=()
  if [[ -e $ours/inherited ]]; then
    unchanged=(! -newercm "$ours/inherited")
    [[ -e $ours/started || ! -e $ours/start.sh ]] || unchanged+=(-o -newercm "$ours/start.sh")
  fi
  [[ -e $ours/copies-of-inputs ]] || return 0
  {
    IFS= read -r -d '' source && [[ -d $source ]] || return 0
    while IFS= read -r -d '' path; do [[ -e $source/$path ]] || printf '%s\0' "$path"; done
  } <"$ours/copies-of-inputs" | while IFS= read -r -d '' path; do
    find "$path" -maxdepth 0 -type f \( "${unchanged[@]:--true}" \) -print0 2>/dev/null
  done
}

# Usage: drop_gone_inputs PROJECT. A job must find its data as it is, not a mixture of old and new.
drop_gone_inputs() {
  local path
  while IFS= read -r -d '' path; do
    rm -f -- "$path"
    while path=${path%/*} && [[ ! -e $1/$path ]] && rmdir -- "$path" 2>/dev/null; do :; done
  done < <(
    gone_inputs
    while IFS= read -r -d '' path; do
      [[ -e $path || ! -L $path || $(readlink -- "$path") != /*"${path#.}" ]] || printf '%s\0' "$path"
    done 2>/dev/null <.hpc-workbench/links
  )
}
