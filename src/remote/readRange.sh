#!/bin/bash
# Usage: read-range PATH FROM MAX_BYTES exact|latest
#
# Prints the file's size, the offset of what follows and the file's time on a line, then the bytes.
# With "latest", it skips to the end if more than MAX_BYTES follow FROM, or if FROM is past the end.
# Of a huge file it then gives only a quarter as much, which is quick on a slow link too.
set -eu

if [[ ! -e $1 ]]; then
  if [[ -d ${1%/*}/ ]]; then echo "hpc-workbench no-file"; else echo "hpc-workbench no-folder"; fi
  exit
fi
if [[ ! -f $1 || ! -r $1 ]]; then
  echo "Not a readable file" >&2
  exit 1
fi
# Opening it makes NFS forget the size that it has cached.
exec <"$1"
facts=$(stat -L -c '%s %Y' -- "$1")
size=${facts% *} start=$2
if [[ $4 == latest ]] && ((start > size || size - start > $3)); then
  length=$((size > 16 * $3 ? $3 / 4 : $3))
  start=$((size > length ? size - length : 0))
fi
echo "hpc-workbench $size $start ${facts#* }"
if ((start < size)); then
  tail -c "+$((start + 1))" | head -c "$((size - start < $3 ? size - start : $3))"
fi
