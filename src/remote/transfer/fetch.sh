#!/bin/bash
# Usage: fetch range FILE OFFSET LENGTH   prints those bytes, and their checksum on stderr
#        fetch files LENGTH FILE...       prints the files, then their checksum and a size for each
#        fetch checksum FILE LENGTH       prints the checksum of its first bytes
# The checksum comes from a second reading, so it also shows a file that is being rewritten.
set -eu
export LC_ALL=C

range() { dd if="$1" bs=64K skip="$2" count="$3" iflag=skip_bytes,count_bytes status=none; }
files() { cat -- "${@:2}" | head -c "$1"; }

case $1 in
  range)
    exec 3< <(range "${@:2}" 2>/dev/null | cksum)
    range "${@:2}"
    cat <&3 >&2
    ;;
  files)
    files "${@:2}"
    files "${@:2}" | cksum
    stat -L -c %s -- "${@:3}"
    ;;
  checksum)
    set -o pipefail
    range "$2" 0 "$3" | cksum
    ;;
esac
