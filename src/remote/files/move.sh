#!/bin/bash
# Usage: move FROM TO MAY_REPLACE
set -eu
export LC_ALL=C
readonly from=$1 to=$2
# shellcheck source-path=SCRIPTDIR
source ./journal.sh

exists() { [[ -e $1 || -L $1 ]]; }

# Sent again, after it had worked.
if ! exists "$from" && exists "$to"; then exit; fi
if [[ $3 != true ]] && exists "$to"; then
  echo 'File exists' >&2
  exit 1
fi
hidden=.hpc-workbench.$$.$RANDOM
draft=${to%/*}/$hidden leftover=${from%/*}/$hidden
tidy() {
  # rm can't empty a read-only folder.
  find "$draft" "$leftover" -xdev -type d ! -perm -u=w -exec chmod u+w {} + 2>/dev/null || true
  rm -rf --one-file-system -- "$draft" "$leftover" || true
}
trap tidy EXIT

# Between file systems mv copies, and also between the projects or filesets of one.
can_rename() {
  local identity
  [[ ${from%/*}/ -ef ${to%/*}/ ]] && return
  if ! mkdir -- "$leftover" 2>/dev/null; then
    [[ $(stat -c %d -- "${from%/*}/") == "$(stat -c %d -- "${to%/*}/")" ]]
    return
  fi
  identity=$(stat -c %d:%i -- "$leftover")
  mv -T -- "$leftover" "$draft" || exit
  [[ $(stat -c %d:%i -- "$draft" && rmdir -- "$draft") == "$identity" ]]
}

if can_rename; then
  mv -fT -- "$from" "$to"
  note_changes "$from" "$to"
else
  # The copy takes the group of its new folder, by which a project's quota may go.
  cp -RPT --preserve=timestamps,links -- "$from" "$draft"
  mv -fT -- "$draft" "$to"
  note_changes "$to"
  # The original goes in one step, so that a half-deleted one never passes for it.
  mv -T -- "$from" "$leftover"
  note_changes "$from"
fi
