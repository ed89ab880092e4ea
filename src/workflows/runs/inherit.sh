# shellcheck shell=bash disable=SC2154
# The part of link.sh that gives a job the results of the jobs that it depends on.

# Up to this much of a folder is copied, so that the job can't change the originals.
readonly most_files=10000 most_bytes=$((32 * 1024 ** 3))

# Whether a path is a link of ours to an own folder's place on another disk.
is_elsewhere() { [[ -L $1 && $(readlink -- "$1") == *hpc-runs/????-??-??T??????-???? ]]; }

# A link that the job made is copied as one. Through the user's, as to scratch, it may have written.
can_enter() {
  [[ ! ${skipped[$1]} && ${1##*/} != @(__pycache__|hpc-runs|.hpc-workbench*) ]] || return
  [[ ! -L $own/$1 ]] || is_elsewhere "$own/$1" || return
  [[ ! -L $1 ]] || is_elsewhere "$1" ||
    [[ . -ef $project && ! $(find "$1" -maxdepth 0 -newerct "@$since") ]]
}

# Usage: inherit FOLDER, in a dependency's folder, where it wrote between $since and $until.
inherit() {
  local entry size path files bytes count scope most
  for entry in "$1"/*/ "$1"; do
    entry=${entry%/} files=() bytes=0 count=0
    if [[ $entry == "$1" ]]; then
      scope=(-maxdepth 1 -mindepth 1) most=-0
    else
      can_enter "$entry" || continue
      scope=(-name __pycache__ -prune -o -name hpc-runs -prune -o "${inputs[@]}") most=$((most_files + 1))
    fi
    while IFS=' ' read -r -d '' size path; do
      ((count++))
      path=${path%/}
      [[ ${skipped[$path]} || -L $own/$path && $own/$path -ef $path ]] || is_elsewhere "$path" && continue
      files+=("$path")
      ((bytes += size))
    done < <(find -H "$entry" "${scope[@]}" \( ! -type d -o -empty \) -newerct "@$since" ! -newermt "@$until" \
      -printf '%s %p/\0' | first "$most")

    if ((count <= most_files && bytes <= most_bytes)); then
      copy_results "${files[@]}"
    elif [[ $entry == "$1" ]]; then
      mkdir -p -- "$own/$1" && printf '%s\0' "${files[@]/#./$PWD}" | xargs -0r ln -sf -t "$own/$1" -- && say_shared "$1"
    elif [[ $1 != . || $(find -H "$entry" -maxdepth 1 -printf . | head -c $((most_files + 1)) | wc -c) -gt $most_files ]] &&
      { [[ ! -e $own/$entry ]] || rmdir -- "$own/$entry" 2>/dev/null; }; then
      mkdir -p -- "$own/$1" && ln -sT -- "$PWD/${entry#./}" "$own/$entry" && say_shared "$entry"
    else
      inherit "$entry"
    fi || return
  done
}

say_shared() {
  echo "HPC Workbench: what job $job wrote in $1 is too much to copy. Writing over it changes that job's results." >&2
}

# What this job has changed stays. A file that replaces a link must not be written through it.
copy_results() {
  local path wanted=()
  for path; do
    if [[ ! -e $lists/inherited && ! ${copied[$path]} || $path -nt $own/$path ]]; then wanted+=("$path"); fi
    copied[$path]=1
  done
  ((${#wanted[@]} == 0)) || printf '%s\0' "${wanted[@]}" | tee -a "$list" |
    xargs -0 cp -a --reflink=auto --remove-destination --parents -t "$own" --
}

inherit_from_all() {
  local job source since until list inputs=() path number=0
  declare -A copied=()
  while IFS= read -r -d '' path; do inputs+=(-path "${path//[][*?\\]/?}" -prune -o); done <"$lists/linked-folders"
  while IFS=' ' read -r -d '' job since until source; do
    source=${source%/} list=$lists/copies-of-$number skipped=()
    skip_all_in "$lists/code-of-$((number++))"
    [[ -e $source ]] || continue
    [[ -e $list ]] || printf '%s\0' "$source" >"$list"
    if ! { cd -- "$source" && inherit .; }; then
      echo "HPC Workbench: can't give this job the results of job $job, which are in $source." >&2
      return 1
    fi
    # What that job built from other code must look older than this job's code, or make would keep it.
    [[ -e $lists/inherited ]] || (cd -- "$own" && grep -zFxf <(tr '\0' '\n' <"$lists/files") "$lists/code-of-$((number - 1))" |
      xargs -0r touch -c --)
  done <"$lists/dependencies"
  return 0
}
