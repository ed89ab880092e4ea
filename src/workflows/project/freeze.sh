#!/bin/bash
# Usage: freeze PROJECT COPY < ITEMS
#
# Completes a frozen copy of a project. Each item is a letter and a path, and ends in NUL:
# c is copied, h gets a hard link, and x is left out. Whatever else lies beside those, such as data
# and images, gets a symbolic link, so that the job finds it under the same relative path.
set -euo pipefail
shopt -s dotglob nullglob

readonly project=$1 copy=$2
copied=() linked=()
declare -A left_out=()
while IFS= read -r -d '' item; do
  case $item in
  c*) copied+=("./${item:1}") ;;
  h*) linked+=("./${item:1}") ;;
  x*) left_out["./${item:1}"]=1 ;;
  esac
done

copy_all() {
  (($# < 2)) || printf '%s\0' "${@:2}" | xargs -0 cp "$1" -L -f --parents -t "$copy" --
}

mkdir -p -- "$copy"
cd -- "$project"
copy_all --reflink=auto ${copied[@]+"${copied[@]}"}
copy_all --link ${linked[@]+"${linked[@]}"} 2>/dev/null || copy_all --reflink=auto "${linked[@]}"

(cd -- "$copy" && find . -type d -print0) | while IFS= read -r -d '' folder; do
  for entry in "$folder"/*; do
    case ${entry##*/} in __pycache__ | slurm-*.out) continue ;; esac
    if [[ ! -e $copy/$entry && ! -L $copy/$entry && ! ${left_out[$entry]-} ]]; then
      ln -s -- "$project/${entry#./}" "$copy/$entry"
    fi
  done
done
