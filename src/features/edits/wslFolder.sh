#!/bin/sh
# Usage: wslFolder TOP ACTION PATH [ARGUMENT]...
#
# Works on one file of a project in WSL. Contents travel in base64.

top=$1 action=$2 path=$3
shift 3
cd -- "$top" 2>/dev/null || { [ "$action" = read ] && echo gone && exit; } || exit
set -e

# Usage: is_listed FOLDER NAME. Windows's drives ignore case in WSL too.
is_listed() {
  for entry in "$1"/* "$1"/.*; do [ "$entry" != "$1/$2" ] || return 0; done
  return 1
}

# Prints what is in the way, and how many names of the path lead there. Or else what is at its end.
read_file() {
  at=. rest=$path/ depth=0
  while [ "$rest" ]; do
    name=${rest%%/*} rest=${rest#*/} depth=$((depth + 1))
    if [ -L "$at/$name" ]; then echo "link $depth" && return; fi
    if [ ! -e "$at/$name" ]; then echo free && return; fi
    if ! is_listed "$at" "$name"; then echo taken && return; fi
    at=$at/$name
    if [ "$rest" ] && [ ! -d "$at" ]; then echo "no-folder $depth" && return; fi
  done
  print_file "$at" "$1"
}

print_file() {
  if [ ! -f "$1" ]; then echo odd && return; fi
  if [ "$(stat -c %s "$1")" -gt "$2" ]; then echo large && return; fi
  stat -c 'file %a' "$1"
  base64 <"$1"
}

replace() {
  draft=$(mktemp "$(dirname "./$path")/.hpc-workbench.XXXXXX")
  trap 'rm -f "$draft"' EXIT
  # For its mode, group and access list.
  cp -p "./$path" "$draft"
  printf %s "$1" | base64 -d >"$draft"
  sync "$draft" 2>/dev/null || sync
  if [ "$(sha256sum <"./$path")" = "$2  -" ]; then mv -f "$draft" "./$path"; else echo changed; fi
}

create() {
  mkdir -p "$(dirname "./$path")"
  umask "$(printf %o $(($(umask) | 0777 & ~$2)))"
  set -C
  printf %s "$1" | base64 -d >"./$path"
  chmod "$(printf %o $((0777 & ~$(umask))))" "./$path"
}

# Or the next send would make a renamed folder again.
remove_emptied() { rmdir -p "$(dirname "./$path")" 2>/dev/null || true; }

case $action in
read) read_file "$1" ;;
follow) print_file "$path" "$1" ;;
replace) replace "$@" ;;
create) create "$@" ;;
remove) rm "./$path" && remove_emptied ;;
rename) mkdir -p "$(dirname "./$1")" && mv -T "./$path" "./$1" && remove_emptied ;;
esac
