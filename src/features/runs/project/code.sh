#!/bin/bash
# Usage: code FOLDER OWN_FOLDERS FROZEN_COPIES
#
# Names the code of a project that is on the cluster, each path ending in NUL: what git tracks, and
# the source files that it does not ignore. The search leaves out environments and large folders.
export LC_ALL=C
cd -- "$1" || exit

readonly source='.*\.(py|pyx|r|jl|m|sh|bash|sbatch|slurm|job|pl|lua|c|cc|cpp|cu|h|hpp|f|f90|rs|go|java|js|ts|smk|nf|toml|cfg|ini|yaml|yml|def)|.*/(makefile|snakefile)'
readonly most_entries=100000

git() { command git -c core.fsmonitor= "$@" 2>/dev/null; }

# Folder by folder from the top, so that a data set uses up the search only after the code is found.
search() {
  local level=(.) seen=0 entry folder next
  while ((${#level[@]} && seen < most_entries)); do
    next=()
    while IFS= read -r -d '' entry; do
      ((seen++))
      folder=${entry:1}
      case $entry in
        d*) [[ -e $folder/pyvenv.cfg || -d $folder/conda-meta ]] || next+=("$folder") ;;
        s*) printf '%s\0' "${entry:3}" ;;
      esac
    done < <(
      # shellcheck disable=SC2016
      printf '%s\0' "${level[@]}" | xargs -0 sh -c 'find "$@" -mindepth 1 -maxdepth 1 -regextype posix-extended \
        \( -type d ! -name ".*" ! -name __pycache__ ! -name node_modules ! -path "./$OWN" ! -path "./$FROZEN" \
           -size -256k -printf "d%p\0" \) -o -type f -iregex "$0" -printf "s%p\0" -o -printf "x\0"' "$source" 2>/dev/null
    )
    level=(${next[@]+"${next[@]}"})
  done
}

export OWN=$2 FROZEN=$3
if git rev-parse --is-inside-work-tree >/dev/null && ! git check-ignore -q .; then
  git ls-files -z --recurse-submodules
  search | git check-ignore -z --stdin --verbose --non-matching | tr '\0\n' '\n\0' |
    awk 'NR % 4 == 3 { keep = $0 == "" || /^!/ } NR % 4 == 0 && keep' | tr '\0\n' '\n\0'
else
  search
fi
exit 0
