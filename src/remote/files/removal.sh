#!/bin/bash
# Usage: removal locate - PATH                prints its real path
#        removal measure SECONDS PATH...      prints "KIB FILES IS_WHOLE IS_LINK REAL_PATH" and a NUL
#        removal remove OPTION REAL_PATH...   OPTION is rm's -r, or its -d
#
# A real path has no link among its folders. Its last part may be one, which is never followed.
set -eu
export LC_ALL=C
# shellcheck source-path=SCRIPTDIR
source ./journal.sh

fail() {
  echo "$1" >&2
  exit 1
}

# Enters the folder of a path, so that no later change of a link matters, and sets $real.
enter() {
  [[ $1 == /* && ! /$1/ =~ /\.\.?/ && $1 != */ ]] || fail "$1: Operation not permitted"
  cd -P -- "${1%/*}/" 2>/dev/null || return
  real=${PWD%/}/${1##*/}
  [[ -e $real || -L $real ]]
}

measure() {
  local is_link=false left=$((deadline - SECONDS))
  if [[ -L $real ]]; then is_link=true; fi
  {
    timeout --foreground $((left > 1 ? left : 1)) nice find "$real" -xdev -printf '%k %n %i\n' ||
      printf '\ncut\n'
  } 2>/dev/null | awk '
    $1 == "cut" { cut = 1 }
    NF == 3 && ($2 == 1 || !seen[$3]++) { kib += $1; files++ }
    END { printf "%.0f %.0f %s", kib, files, cut ? "false" : "true" }'
  printf ' %s %s\0' "$is_link" "$real"
}

remove() {
  [[ $real == "$2" ]] || fail "$2 is now behind a link: Changed meanwhile"
  [[ $home/ != "$real"/* && $HOME/ != "$real"/* ]] || fail "$2 holds your home folder: Operation not permitted"
  local name=./${real##*/} was_read_only=false
  if [[ -O . && ! -w . ]] && chmod u+w .; then was_read_only=true; fi
  if ! rm -f "$1" --one-file-system -- "$name" 2>/dev/null; then
    if [[ $1 == -r ]]; then open_folders "$name"; fi
    rm -f "$1" --one-file-system -- "$name" || status=1
  fi
  note_changes "$real"
  if [[ $was_read_only == true ]]; then chmod u-w .; fi
}

# Go, Spack and unpacked images leave read-only folders. A closed one has to open before find enters.
open_folders() {
  find "$1" -xdev -type d -uid "$UID" \( ! -perm -u=rx -exec chmod u+rwx {} \; -o \
    ! -perm -u=w -exec chmod u+w {} + \) 2>/dev/null || true
}

home=$(realpath -m -- "$HOME")
case $1 in
  locate)
    enter "$3" || fail "$3: No such file or directory"
    printf %s "$real"
    ;;
  measure)
    deadline=$((SECONDS + $2))
    for path in "${@:3}"; do if enter "$path"; then measure; fi; done
    ;;
  remove)
    status=0
    for path in "${@:3}"; do if enter "$path"; then remove "$2" "$path"; fi; done
    exit "$status"
    ;;
esac
