# shellcheck shell=bash disable=SC2154,SC2004
# Gives a job a copy of the results of the jobs that it depends on, so that it can't change them.

# More than this in one folder is a data set, whose copy would use up the job's time and the quota.
readonly most_files=100000
declare -A copied=()

# Whether a path is a link of ours to an own folder's place on another disk.
is_elsewhere() { [[ -L $1 && $(readlink -- "$1") == *hpc-runs/????-??-??T??????-?????(/+([0-9])) ]]; }

# A link that the job made is copied as one. Through the user's, as to scratch, it may have written.
can_enter() {
  [[ ! ${skipped[$1]} && ${1##*/} != @(__pycache__|hpc-runs|.hpc-workbench*) ]] || return
  [[ ! -L $own/$1 ]] || is_elsewhere "$own/$1" || return
  [[ ! -L $1 ]] || is_elsewhere "$1" ||
    [[ . -ef $project && ! $(find "$1" -maxdepth 0 -newerct "@$since") ]]
}

# In a dependency's folder, where it wrote between $since and $until.
inherit() {
  local entry path files count scope most
  for entry in ./*/ .; do
    entry=${entry%/} files=() count=0
    if [[ $entry == . ]]; then
      scope=(-maxdepth 1 -mindepth 1) most=-0
    elif ! can_enter "$entry"; then
      continue
    elif [[ ! -e $own/$entry ]] && grep -qzFx -- "$entry" "$lists/shared"; then
      ln -sT -- "$PWD/${entry#./}" "$own/$entry" && each "$entry" >>"$lists/links" || return
      continue
    else
      scope=(-name __pycache__ -prune -o -name hpc-runs -prune -o "${inputs[@]}") most=$((most_files + 1))
    fi
    while IFS= read -r -d '' path; do
      ((count++))
      path=${path%/}
      # A sweep's point comes whole from the folder of its last try.
      [[ $entry == ./hpc-points ]] && is_skipped "$path" && continue
      [[ ${skipped[$path]} || $path == */.hpc-workbench* || -L $own/$path && $own/$path -ef $path ]] ||
        is_elsewhere "$path" || files+=("$path")
    done < <(find -H "$entry" "${scope[@]}" \( ! -type d -o -empty \) -newerct "@$since" ! -newermt "@$until" -print0 | first "$most")

    if [[ $entry != . ]] && ((count > most_files)); then
      each "${entry#./}" >>"$project/hpc-runs/.too-large"
      say "job $job wrote over $most_files files in ${entry#./}, too many to copy. If that is a data set, select it in Choose Shared Inputs and resubmit."
      return 1
    fi
    copy_results "${files[@]}" || { say "can't copy the results of job $job, which are in $PWD." && return 1; }
  done
}

# What was put in an own folder as its job started is not that job's work.
skip_what_it_was_given() {
  local path
  skip_all_in .hpc-workbench/links
  [[ -e .hpc-workbench/files ]] || return 0
  while IFS= read -r -d '' path; do [[ $path -nt .hpc-workbench/sums ]] || skipped[$path]=1; done <.hpc-workbench/files
}

# In the project's folder, the user may have edited a file that this job has too.
skip_edits() {
  local path
  while IFS= read -r -d '' path; do
    { [[ ${skipped[$path]} ]] || cmp -s -- "$path" "$own/$path"; } && continue
    case $(writer_of "$path") in
      user) skipped[$path]=1 ;;
      # The submit has asked about what had changed by then.
      unknown) if [[ $path -nt $lists/sums ]]; then stop_in_doubt "$path"; else skipped[$path]=1; fi ;;
    esac
  done < <(find_each -newerct "@$since" ! -newermt "@$until" -print0 <"$lists/files")
}

# A log of this job or another of its tasks, which Slurm has opened already.
is_log() {
  [[ $own/$1 -ef /dev/fd/9 || $own/$1 -ef /dev/fd/2 || $1 -ef /dev/fd/9 || $1 -ef /dev/fd/2 ]] ||
    [[ ! ${copied[$1]} && ! -e $lists/inherited && ! -L $own/$1 && $own/$1 -nt $lists/sums ]]
}

# What this job has changed stays. A file that replaces a link must not be written through it.
copy_results() {
  local path target here wanted=() new=() replacing=()
  here=$(pwd -P)
  for path; do
    if is_log "$path" || is_deleted "$path" || { [[ $job ]] && keep_apart "$path"; }; then
      continue
    elif [[ ! -e $own/$path && ! -L $own/$path ]]; then
      new+=("$path")
    elif [[ ! -e $lists/inherited && ! ${copied[$path]} || $path -nt $own/$path ]]; then
      replacing+=("$path")
    fi
    copied[$path]=1
  done
  wanted=("${new[@]}" "${replacing[@]}")
  each "${wanted[@]}" >>"$list"
  # With -u, a log stays that Slurm opens meanwhile.
  each "${new[@]}" | xargs -0r cp -au --reflink=auto --parents -t "$own" -- &&
    each "${replacing[@]}" | xargs -0r cp -a --reflink=auto --remove-destination --parents -t "$own" -- || return
  # One such as "latest" must lead to the copy, or this job would write over the original.
  for path in "${wanted[@]}"; do
    [[ -L $path ]] || continue
    target=$(readlink -- "$path")
    [[ $target == @("$PWD"|"$here")/* ]] || continue
    target=${target#@("$PWD"|"$here")/}
    ln -sfT -- "$own/$target" "$own/$path" && touch -hr "$path" -- "$own/$path" || return
  done
}

# What a rerun has from its first run gives way only to what a dependency has written since.
note_seeds() {
  local path point=''
  [[ -e $lists/seeds ]] || return 0
  [[ ! -e $lists/job ]] || point=hpc-points/${own##*/hpc-points/}/
  while IFS= read -r -d '' path; do copied[$path]=1; done < <(
    grep -zF -- "./$point" "$lists/seeds" | cut -zc "1,2,$((${#point} + 3))-" | grep -zvFxf <(tr '\0' '\n' <"$lists/files")
  )
}

check_needed() {
  local path
  [[ -e $lists/needed && ! -e $lists/inherited ]] || return 0
  while IFS= read -r -d '' path; do
    [[ -e $path ]] && continue
    say "a purge or a delete has taken the results of an earlier stage, in $path. Start the run again."
    return 1
  done <"$lists/needed"
}

inherit_from_all() {
  local job source since until list inputs=() path number=0
  check_needed || return
  note_seeds
  read_chains
  read_deletes
  while IFS= read -r -d '' path; do inputs+=(-path "${path//[][*?\\]/?}" -prune -o); done <"$lists/linked-folders"
  while IFS=' ' read -r -d '' job since until source; do
    source=${source%/} list=$lists/copies-of-$number skipped=()
    skip_all_in "$lists/code-of-$((number++))"
    [[ -e $source ]] || continue
    [[ -e $list ]] || each "$source" >"$list"
    cd -- "$source" || return
    if [[ . -ef $project ]]; then skip_edits; else skip_what_it_was_given; fi
    read_passed_on
    inherit || return
    # What that job built from other code must look older than this job's code, or make would keep it.
    [[ -e $lists/inherited ]] || is_spare || (cd -- "$own" && grep -zFxf <(tr '\0' '\n' <"$lists/files") "$lists/code-of-$((number - 1))" |
      xargs -0r touch -c --)
  done <"$lists/dependencies"
  drop_deleted_inputs
}
