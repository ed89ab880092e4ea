#!/bin/bash
# Usage: folders open < "MODE FOLDER"...   makes the folders, each after the one that holds it
#        folders close < FOLDER...
# Every record ends in NUL. "open" leaves read-only folders writable, and prints them for "close".
set -eu
export LC_ALL=C

if [[ $1 == close ]]; then exec xargs -0 -r chmod u-w --; fi

batch=() batch_mode=0
make_batch() {
  ((${#batch[@]})) || return 0
  local excess=$((~batch_mode & 8#077)) mask who bits change=''
  mask=$(umask)
  (umask "$(printf %o $((8#$mask & 8#077 | excess)))" && mkdir -p -- "${batch[@]}")
  # Under a default ACL the umask counts for nothing.
  for who in g:3 o:0; do
    bits=$((excess >> ${who#*:}))
    change+=,${who%:*}-
    if ((bits & 4)); then change+=r; fi
    if ((bits & 2)); then change+=w; fi
    if ((bits & 1)); then change+=x; fi
  done
  if ((excess)); then
    find "${batch[@]}" -maxdepth 0 -perm "/$(printf %o "$excess")" -exec chmod "${change#,}" -- {} +
  fi
  batch=()
}

is_first=true
while IFS= read -r -d '' record; do
  mode=$((8#${record%% *})) folder=${record#* }
  if [[ -d $folder ]]; then
    if [[ -O $folder && ! -w $folder ]]; then chmod u+w -- "$folder" && printf '%s\0' "$folder"; fi
  else
    # The folders above them all are not ours to narrow.
    if [[ $is_first == true ]]; then mkdir -p -- "${folder%/*}/"; fi
    if ((mode != batch_mode || ${#batch[@]} == 200)); then make_batch; fi
    batch+=("$folder") batch_mode=$mode
    if ((!(mode & 8#200))); then printf '%s\0' "$folder"; fi
  fi
  is_first=false
done
make_batch
