#!/bin/bash
# Usage: save PATH CHECKSUM OLD_CHECKSUM STAGED < CONTENT
# Replaces the file that PATH leads to with a verified copy, and prints its new time.
# With an OLD_CHECKSUM, the file must still have it. With STAGED, the content is that file.
set -eu
export LC_ALL=C
readonly checksum=$2 old_checksum=$3 staged=$4
# shellcheck source-path=SCRIPTDIR
source ./place.sh

# The dot keeps a line break at the end of the name.
file=$(realpath -m -- "$1" && echo .)
file=${file%??}
trap 'remove_drafts; rm -f -- "$staged"' EXIT

is_saved() {
  [[ -f $file && $(stat -c %s -- "$file") == "${checksum#* }" && $(cksum <"$file") == "$checksum" ]]
}

replace() {
  [[ -d ${file%/*}/ ]] || fail 'No such file or directory'
  [[ ! -d $file ]] || fail 'Is a directory'
  [[ ! -e $file || -f $file && -w $file ]] || fail 'Permission denied'
  targets=("$file") modes=(-)
  make_drafts
  if [[ $staged ]]; then
    mv -T -- "$staged" "${drafts[0]}"
  else
    dd of="${drafts[0]}" bs=64K conv=excl,fsync status=none
  fi
  [[ $(cksum <"${drafts[0]}") == "$checksum" ]] || fail 'Checksum differs'
  if [[ -e $file ]]; then
    # Two saves take turns from here, where the file system has locks.
    { exec 9<>"$file" && flock -w 10 9; } 2>/dev/null || true
    [[ ! $old_checksum || $(cksum <"$file") == "$old_checksum" ]] || is_saved || fail 'Changed meanwhile'
  elif [[ $staged ]]; then
    narrow_as_new
  fi
  place false
}

# A save that is sent again may have worked the first time.
if is_saved; then
  touch -c -m -- "$file" 2>/dev/null || true
else
  replace
fi
find "$file" -maxdepth 0 -printf %T@
