# shellcheck shell=bash disable=SC2154,SC2034
# Gives an own folder the data that the user has put in the project's folder since the submit.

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
    [[ ${skipped[$path]} || -L $own/$path || ${path,,} =~ $programs ]] && continue
    if [[ ! -e $own/$path || -f $path && $path -nt $own/$path ]]; then new+=("$path"); fi
  done < <(
    # shellcheck disable=SC2016
    each "${folders[@]}" | xargs -0 sh -c 'find -H "$@" -mindepth 1 -maxdepth 1 -newerct "@$0" \
      ! -name __pycache__ ! -name hpc-runs ! -name ".hpc-workbench*" ! -name "slurm-*.out" -print0' $((placed_at - 5)) 2>/dev/null |
      first 10000
  )
  ((${#new[@]})) && runs=$(runs_in_project "$placed_at") || return 0
  for path in "${new[@]:0:1000}"; do
    find -H "$path" -printf '%T@\n%C@\n' 2>/dev/null | head -n 1000 | is_during "$runs" && continue
    if [[ ! -L $path ]] && find "$path" -printf '%s\n' | head -n 101 | awk '{ sum += $1 } END { exit NR > 100 || sum > 2 ^ 28 }'; then
      cp -a --parents -t "$own" -- "$path" && find "$path" ! -type d -print0 >>"$lists/copies-of-inputs"
    else
      ln -sfT -- "$project/${path#./}" "$own/$path" && each "$path" >>"$lists/links"
    fi
  done
  return 0
}
