#!/bin/bash
# Usage: tokens write FILE SIZE < CONTENT
#        tokens withdraw FOLDER NAME LAPTOP
#
# The latter drops the lines that end in "# NAME" from each file that is LAPTOP's, or names no laptop.
set -eu
umask 077

if [[ $1 == withdraw ]]; then
  [[ ! -d $2 ]] || find "$2" -type f \( -name "$4_*" -o ! -name '*_*' \) \
    -exec sed -i "/ # ${3//./\\.}\$/d" {} +
  exit
fi

folder=${2%/*}
mkdir -p -- "$folder"
draft=$(mktemp -- "$folder/.XXXXXXXX")
trap 'rm -f -- "$draft"' EXIT
if [[ $(stat -c %a -- "$draft") != 600 ]]; then
  echo "$folder is on a file system that ignores permissions." >&2
  exit 1
fi
cat >"$draft"
# Stopping a request also ends its input early.
(($(wc -c <"$draft") == $3))
mv -fT -- "$draft" "$2"
