#!/bin/bash
# Usage: project stamps FOLDER < PATHS    prints "SIZE:TIME PATH" for each that exists
#        project hashes FOLDER < PATHS    prints a line for each, as sha256sum does
#        project remove FOLDER < PATHS
# Paths start at FOLDER. They end in NUL, and so do the stamps.

export LC_ALL=C
if [[ ! -e $2 ]]; then
  cat >/dev/null
  exit 0
fi
cd -- "$2" || exit

case $1 in
stamps)
  # A file that we can't see must not pass for one that is missing, and be overwritten.
  { faults=$(xargs -0r stat -L --printf '%s:%.9Y %n\0' -- 2>&1 >&3); } 3>&1
  ! grep -Ev '(No such file or directory|Not a directory|^)$' <<<"$faults" >&2
  ;;
hashes) xargs -0r sha256sum -- ;;
remove) xargs -0r rm -f -- ;;
esac
