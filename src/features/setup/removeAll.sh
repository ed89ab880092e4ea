#!/bin/bash
# Usage: remove-all list|remove-ours|remove-all FOLDER...
#
# Lists the entries of our folders that hold the user's work, or removes the rest, or all of them.

action=$1
shift
readonly ours=(attach built cache changes debugpy receipts scripts servers tokens uv variables)

shopt -s nullglob dotglob
for folder; do
  # In an area that a group shares, a folder of this name may be a colleague's.
  [[ -d $folder && -O $folder ]] || continue
  for entry in "$folder"/*; do
    if [[ $action == remove-all || " ${ours[*]} " == *" ${entry##*/} "* ]]; then
      [[ $action == list ]] || rm -rf -- "$entry" || exit
    else
      printf '%s\0' "$entry"
    fi
  done
  [[ $action == list ]] || rmdir -- "$folder" 2>/dev/null
done
exit 0
