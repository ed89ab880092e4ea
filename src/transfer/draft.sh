#!/bin/bash
# A large file grows as a hidden draft, which never has a gap, so its size says where to resume.
#
# Usage: draft open DRAFT IS_PRIVATE   prints its size, and removes drafts of other versions
#        draft write DRAFT OFFSET CHECKSUM < PIECE
#        draft finish DRAFT FILE SIZE TIME IS_EXECUTABLE
#        draft discard DRAFT
set -euo pipefail
export LC_ALL=C
readonly draft=$2

fail() {
  echo "$1" >&2
  exit 1
}

case $1 in
  open)
    mkdir -p -- "${draft%/*}/"
    for other in "${draft%-*}"-*.part; do
      if [[ $other != "$draft" && -e $other ]]; then rm -f -- "$other"; fi
    done
    if [[ $3 == true ]]; then umask 077; fi
    : >>"$draft"
    stat -c %s -- "$draft"
    ;;
  write)
    # The piece before this one may still be on its way.
    while size=$(stat -c %s -- "$draft") || exit; ((size < $3)); do sleep 0.01; done
    dd of="$draft" bs=256K seek="$3" oflag=seek_bytes conv=notrunc,nocreat status=none
    # Reading to the end takes less work, and will do unless the next piece has come.
    if [[ $({ dd bs=1 skip="$3" count=0 status=none && cksum; } <"$draft") == "$4" ]]; then exit; fi
    written=$(dd if="$draft" bs=64K skip="$3" count="${4#* }" iflag=skip_bytes,count_bytes status=none | cksum)
    [[ $written == "$4" ]] || fail 'Checksum differs'
    ;;
  finish)
    # Sent again, after it had worked.
    if [[ ! -e $draft && $(stat -c '%s %Y' -- "$3") == "$4 $5" ]]; then exit; fi
    [[ $(stat -c %s -- "$draft") == "$4" ]] || fail 'Changed meanwhile'
    # A network file system may report a full quota only when it is made to write.
    dd if=/dev/null of="$draft" conv=notrunc,fsync status=none
    touch -m -d "@$5" -- "$draft"
    if [[ -f $3 ]]; then chmod --reference="$3" -- "$draft"; fi
    if [[ $6 == true ]]; then chmod +x -- "$draft"; fi
    mv -fT -- "$draft" "$3"
    ;;
  discard) rm -f -- "$draft" ;;
esac
