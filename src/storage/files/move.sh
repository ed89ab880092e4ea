#!/bin/bash
# Usage: move FROM TO MAY_REPLACE
set -eu
export LC_ALL=C
readonly from=$1 to=$2

exists() { [[ -e $1 || -L $1 ]]; }

# Sent again, after it had worked.
if ! exists "$from" && exists "$to"; then exit; fi
if [[ $3 != true ]] && exists "$to"; then
  echo 'File exists' >&2
  exit 1
fi
if [[ $(stat -c %d -- "${from%/*}/") == "$(stat -c %d -- "${to%/*}/")" ]]; then
  exec mv -fT -- "$from" "$to"
fi

# To another file system mv copies, which must not happen under the final name.
draft=${to%/*}/.hpc-workbench.$$.$RANDOM
trap 'rm -rf -- "$draft"' EXIT
cp -aT -- "$from" "$draft"
mv -fT -- "$draft" "$to"
rm -rf --one-file-system -- "$from"
