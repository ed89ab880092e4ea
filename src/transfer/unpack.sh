#!/bin/bash
# Usage: unpack FOLDER CHECKSUM SUBFOLDER... < ARCHIVE
# The archive's folders are numbered from 1000, one for each SUBFOLDER. Their files are moved there
# only if CHECKSUM is that of them all, in the order of their paths.
set -euo pipefail
shopt -s dotglob
export LC_ALL=C

readonly checksum=$2
mkdir -p -- "$1"
cd -- "$1"
shift 2
drafts=$(mktemp -d "$PWD/.hpc-workbench.XXXXXX")
readonly drafts folders=("$@") far_drafts=${drafts##*/}.far
trap 'rm -rf -- "$drafts" "${folders[@]/%//$far_drafts}"' EXIT

env -u TAR_OPTIONS tar -xf - -C "$drafts" --no-same-owner --no-same-permissions --warning=no-timestamp
if [[ $(printf '%s\0' "$drafts"/*/* | xargs -0 cat | cksum) != "$checksum" ]]; then
  echo 'Checksum differs' >&2
  exit 1
fi

# A file that is replaced keeps its mode, though it may become executable.
keep_modes() {
  local file old=() programs=()
  for file in "$1"/*; do
    [[ -f $2/${file##*/} ]] || continue
    old+=("$2/${file##*/}")
    if [[ -x $file ]]; then programs+=("$file"); fi
  done
  if ((${#old[@]})); then cp --attributes-only --preserve=mode -t "$1" -- "${old[@]}" || true; fi
  if ((${#programs[@]})); then chmod u+x -- "${programs[@]}"; fi
}

mkdir -p -- "$@"
mapfile -t devices < <(stat -L -c %d -- "$drafts" "$@")
for index in "${!folders[@]}"; do
  from=$drafts/$((1000 + index)) to=${folders[index]}
  keep_modes "$from" "$to"
  # To another file system mv copies, which must not happen under the final names.
  if [[ ${devices[index + 1]} != "${devices[0]}" ]]; then
    mv -T -- "$from" "$to/$far_drafts"
    from=$to/$far_drafts
  fi
  mv -f -t "$to" -- "$from"/*
done
