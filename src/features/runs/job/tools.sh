#!/bin/bash -p
# Is cp, rsync, tar, find and scontrol for a job in an own folder. The real ones would take a linked
# input for a mere link. They would miss its files, and changing the "copy" would change the original.
readonly name=${0##*/} lists=${0%/bin/*}
readonly own=${lists%/*}

while IFS= read -r real; do [[ $real == */.hpc-workbench/bin/* ]] || break; done < <(type -ap "$name")
[[ $real && $real != */.hpc-workbench/bin/* ]] || { echo "$name: command not found" >&2 && exit 127; }

# Usage: find_links PATH. Sets $top to its full path, and $links to our links at or below that.
find_links() {
  local link
  links=()
  if [[ -L $1 ]]; then
    top=$(realpath -- "$(dirname -- "$1")")/${1##*/}
  elif [[ -d $1 ]]; then
    top=$(realpath -- "$1")
  else
    return 1
  fi
  [[ $top/ == "$own"/* ]] || return
  while IFS= read -r -d '' link; do
    [[ $own/${link#./}/ != "$top"/* ]] || links+=("$own/${link#./}")
  done <"$lists/stand-ins"
  ((${#links[@]}))
}

has_links() {
  local path
  for path; do ! find_links "$path" || return 0; done
  return 1
}

# The user's own links stay links, so ours are replaced afterwards.
copy() {
  local words=("$@") folder=${*: -1} index sources=() source link copy original
  for index in "${!words[@]}"; do
    case ${words[index]} in
      --target-directory=*) folder=${words[index]#*=} ;;
      --target-directory | -t | -[!-]*t) folder=${words[index + 1]} ;;
    esac
  done
  for index in "${!words[@]}"; do
    source=${words[index]}
    if [[ $source == "$folder" ]] || ! find_links "$source"; then continue; fi
    if [[ -L $source && -d $source && " $* " != *' --parents '* ]]; then words[index]=$(readlink -- "$source"); else sources+=("$source"); fi
  done
  ((${#sources[@]})) || exec "$real" "${words[@]}"

  "$real" "${words[@]}"
  local status=$?
  for source in "${sources[@]}"; do
    find_links "$source"
    for link in "${links[@]}"; do
      original=$(readlink -- "$link")
      for copy in "$folder"{,"/${top##*/}","/$source"}"${link#"$top"}"; do
        [[ -L $copy && $(readlink -- "$copy") == "$original" && $(realpath -- "${copy%/*}") != "${link%/*}" ]] || continue
        rm -- "$copy" && "$real" -aT -- "$original" "$copy" || status=1
      done
    done
  done
  exit "$status"
}

search() {
  local starts=() word
  for word; do
    [[ $word != [-\(!]* ]] || break
    starts+=("$word")
  done
  [[ $1 != -[LP] ]] && has_links "${starts[@]:-.}" || return 0
  # What deletes must not be led out of the job's folder by a link of the user's.
  if [[ " $* " =~ \ (-delete|rm|-type\ l)\  ]]; then exec "$real" -H "$@"; fi
  exec "$real" -L "$@"
}

case $name in
  cp) copy "$@" ;;
  find) search "$@" ;;
  rsync) ! has_links "${@:1:$#-1}" || exec "$real" --copy-unsafe-links "$@" ;;
  tar)
    if [[ $1 =~ ^[a-zA-Z]*[cru] || " $* " =~ \ (-[a-zA-Z]*[cru][a-zA-Z]*|--create|--append)\  ]] && has_links "$@"; then
      export TAR_OPTIONS="$TAR_OPTIONS --dereference"
    fi
    ;;
  scontrol)
    # A job that has moved asks for its script's path to find the code beside it.
    [[ " $* " == *' show '* ]] || exec "$real" "$@"
    set -o pipefail
    "$real" "$@" | sed -Ef "$lists/scontrol.sed"
    exit
    ;;
esac
exec "$real" "$@"
