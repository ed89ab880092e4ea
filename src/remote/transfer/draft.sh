#!/bin/bash
# A large file grows as a private draft, which never has a gap, so its size says where to resume.
#
# Usage: draft open DRAFT   prints its size, and removes drafts of other versions
#        draft write DRAFT OFFSET CHECKSUM < PIECE
#        draft finish DRAFT FILE SIZE TIME MODE ALWAYS_RENAMES
#        draft discard DRAFT
set -euo pipefail
export LC_ALL=C
readonly draft=$2
# shellcheck source-path=SCRIPTDIR
source ../files/place.sh

# A draft that has not taken its name can still be resumed from.
take_back() {
  if [[ -f ${drafts[0]-} ]]; then chmod 600 -- "${drafts[0]}" && mv -fT -- "${drafts[0]}" "$draft"; fi
  remove_drafts
}

case $1 in
  open)
    mkdir -p -- "${draft%/*}/"
    for other in "${draft%-*}"-*.part; do
      if [[ $other != "$draft" && -e $other ]]; then rm -f -- "$other"; fi
    done
    if [[ -e $draft ]]; then
      chmod 600 -- "$draft"
    else
      # Unlike a umask, mktemp keeps a file private under a default ACL too.
      empty=$(mktemp "${draft%/*}/.hpc-workbench.XXXXXX")
      trap 'rm -f -- "$empty"' EXIT
      mv -fT -- "$empty" "$draft"
    fi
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
    if [[ ! -e $draft && $(stat -c %s -- "$3") == "$4" && (! -O $3 || $(stat -c %Y -- "$3") == "$5") ]]; then
      exit
    fi
    [[ $(stat -c %s -- "$draft") == "$4" ]] || fail 'Changed meanwhile'
    # A network file system may report a full quota only when it is made to write.
    dd if=/dev/null of="$draft" conv=notrunc,fsync status=none
    touch -m -d "@$5" -- "$draft"
    targets=("$3") modes=("$6")
    trap take_back EXIT
    make_drafts
    mv -T -- "$draft" "${drafts[0]}"
    narrow_as_new
    place "$7"
    trap remove_drafts EXIT
    ;;
  discard) rm -f -- "$draft" ;;
esac
