# shellcheck shell=bash disable=SC2154,SC2004
# A job deletes only its own copy of an earlier job's result or of an input. By hand the file would be
# gone, so the jobs after it must not get it from where it came.

# By path: the folder of the last dependency that deleted it, and that one's place in their order.
declare -A deleted_in=() deleted_by=() passed_on=()

read_deletes() {
  local source path number=0
  while IFS=' ' read -r -d '' _ _ _ source; do
    ((++number))
    while IFS= read -r -d '' path; do
      deleted_in[$path]=${source%/} deleted_by[$path]=$number
    done < <([[ ! $source -ef $project ]] && cd -- "$source" 2>/dev/null && deleted_copies)
  done <"$lists/dependencies"
}

# In a dependency's folder: what it only has as a copy.
read_passed_on() {
  local path
  passed_on=()
  ((${#deleted_in[@]})) || return 0
  while IFS= read -r -d '' path; do [[ $path -nt .hpc-workbench/inherited ]] || passed_on[$path]=1; done < <(all_copies)
}

# Usage: is_deleted PATH, in the folder of the dependency at $number. What was written anew is not.
is_deleted() {
  [[ $job && ${deleted_in[$1]} && ! $1 -nt ${deleted_in[$1]}/.hpc-workbench/inherited ]] &&
    [[ $number -lt ${deleted_by[$1]} || ${passed_on[$1]} ]]
}

# An input that the user has put there again since stays.
drop_deleted_inputs() {
  local path
  [[ ${#deleted_in[@]} != 0 && ! -e $lists/inherited && -e $lists/copies-of-inputs ]] || return 0
  while IFS= read -r -d '' path; do
    [[ ${deleted_in[$path]} && ! ${copied[$path]} ]] || continue
    [[ ! $(find "$project/$path" -maxdepth 0 -newercm "${deleted_in[$path]}/.hpc-workbench/inherited" 2>&1) ]] || continue
    rm -f -- "$own/$path" && each "$path" >>"$lists/left-out" || return
  done < <(sed -z 1d "$lists/copies-of-inputs")
}
