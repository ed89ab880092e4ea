#!/bin/bash
# Usage: save PATH CHECKSUM OLD_CHECKSUM STAGED < CONTENT
# Replaces the file that PATH leads to, whole or not at all, and prints its new time.
# With an OLD_CHECKSUM, the file must still have it. With STAGED, the content is that file.
set -eu
export LC_ALL=C
readonly checksum=$2 old_checksum=$3 staged=$4

fail() {
  echo "$1" >&2
  exit 1
}

# The dot keeps a line break at the end of the name.
file=$(realpath -m -- "$1" && echo .)
file=${file%??}
draft=${file%/*}/.hpc-workbench.$$.$RANDOM
trap 'rm -f -- "$draft" "$staged"' EXIT

is_saved() {
  [[ -f $file && $(stat -c %s -- "$file") == "${checksum#* }" && $(cksum <"$file") == "$checksum" ]]
}

replace() {
  [[ ! -d $file ]] || fail 'Is a directory'
  [[ ! -e $file || -f $file && -w $file ]] || fail 'Permission denied'
  if [[ $staged ]]; then
    mv -T -- "$staged" "$draft"
  else
    (umask 077 && dd of="$draft" bs=64K conv=excl,fsync status=none)
  fi
  [[ $(cksum <"$draft") == "$checksum" ]] || fail 'Checksum differs'
  if [[ -e $file ]]; then
    chgrp -f --reference="$file" -- "$draft" || true
    cp --attributes-only --preserve=mode -- "$file" "$draft"
    # Two saves take turns from here, where the file system has locks.
    { exec 9<>"$file" && flock -w 10 9; } 2>/dev/null || true
    [[ ! $old_checksum || $(cksum <"$file") == "$old_checksum" ]] || is_saved || fail 'Changed meanwhile'
  else
    chmod '=rw' -- "$draft"
  fi
  mv -fT -- "$draft" "$file"
}

# A save that is sent again may have worked the first time.
if is_saved; then
  touch -c -m -- "$file" 2>/dev/null || true
else
  replace
fi
find "$file" -maxdepth 0 -printf %T@
