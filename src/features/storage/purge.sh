#!/bin/bash
# Usage: purge list AREA DAYS SECONDS MAX_FILES
#          prints the time, "READ_TIME SIZE PATH" for files unread for DAYS, then "end" or "cut"
#        purge copy AREA FOLDER < PATHS
#          prints a path and a reason for each file that it had to leave
# Every record ends in NUL. Neither changes a file's times, by which a purge goes.
set -u
export LC_ALL=C
cd -P -- "$2" || exit

list() {
  printf '%s\0' "$(date +%s)"
  {
    timeout --foreground "$2" nice find . -xdev -type f -amin "+$(($1 * 1440))" -printf '%A@ %s %P\0' &&
      printf 'end\0' ||
      printf 'cut\0'
  } 2>/dev/null | sed -z "$(($3 + 1))q"
}

# Only a file's owner may read it without leaving a trace.
read_quietly() {
  local flags=nofollow
  if [[ -O $1 ]]; then flags+=,noatime; fi
  nice dd if="$1" iflag="$flags" bs=1M status=none "${@:2}"
}

copy_one() {
  local from=./$1 to=$folder/$1
  if [[ -f $to && $(stat -c '%s %Y' -- "$to") == "$(stat -c '%s %Y' -- "$from")" ]]; then return; fi
  mkdir -p -- "${to%/*}" && read_quietly "$from" of="$draft" conv=fsync || return
  if [[ $(read_quietly "$from" | cksum) != "$(cksum <"$draft")" ]]; then
    echo 'It changed while it was copied.'
    return 1
  fi
  chmod --reference="$from" -- "$draft" && touch -m -r "$from" -- "$draft" &&
    mv -T --backup=numbered -- "$draft" "$to"
}

copy() {
  folder=$1 draft=$1/.hpc-workbench.$$.$RANDOM
  # A private folder above them may have been all that guarded the files.
  umask 077
  mkdir -p -- "$folder" || exit
  trap 'rm -f -- "$draft"' EXIT
  while IFS= read -r -d '' path; do
    reason=$(copy_one "$path" 2>&1) && continue
    if [[ $reason == *'quota exceeded' || $reason == *'No space left on device' ]]; then
      echo "$reason" >&2
      exit 1
    fi
    rm -f -- "$draft"
    printf '%s\0' "$path" "$reason"
  done
}

case $1 in
  list) list "${@:3}" ;;
  copy) copy "$3" ;;
esac
