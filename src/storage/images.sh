#!/bin/bash
# Usage: images area FOLDER   those in FOLDER and the folders just below it
#        images known LIST    the EDFs, and what the file LIST says that we built
# Prints a kind, a path, a size, a time and an EDF's image line for each, all ended by NUL.

describe() {
  local kind line=''
  case $1 in
  *.sif | *.simg) kind=sif ;;
  *.sqsh | *.squashfs) kind=sqsh ;;
  *.toml) kind=edf ;;
  esac
  if [[ -f $1/pyvenv.cfg ]]; then
    kind=venv
  elif [[ -d $1/conda-meta ]]; then
    kind=conda
  elif [[ ! $kind || ! -f $1 ]]; then
    return
  elif [[ $kind == edf ]]; then
    line=$(grep -I -m 1 '^ *image *=' -- "$1")
  fi
  printf '%s\0' "$kind" "$1" "$(stat -L -c %s -- "$1")" "$(stat -L -c %Y -- "$1")" "$line"
}

if [[ $1 == area ]]; then
  # A folder of millions of files must not keep the file system busy.
  timeout 5 stdbuf -o0 find "$2/" -maxdepth 2 -path "$2/.*" -prune -o \
    \( -name '*.sif' -o -name '*.simg' -o -name '*.sqsh' -o -name '*.squashfs' \) -print0 |
    head -z -n 200
else
  IFS=: read -ra folders <<<"$HOME/.edf:$EDF_PATH"
  for folder in "${folders[@]}"; do
    if [[ $folder == /* ]]; then printf '%s\0' "$folder"/*.toml; fi
  done
  sort -zu -- "$2"
fi 2>/dev/null | while IFS= read -r -d '' path; do describe "$path"; done
