#!/bin/bash
# Usage: remove-all list|remove-ours|remove-all FOLDER
#
# Lists the entries of our folder that hold the user's work, or removes the rest, or all of it.

action=$1 folder=$2
readonly ours=(attach receipts tokens)

[[ -d $folder ]] || exit 0
cd -- "$folder" || exit
shopt -s nullglob dotglob
case $action in
list)
  for name in *; do [[ " ${ours[*]} " == *" $name "* ]] || printf '%s\0' "$name"; done
  ;;
remove-ours) rm -rf -- "${ours[@]}" || exit ;;
remove-all) rm -rf -- * || exit ;;
esac
if [[ $action != list ]]; then rmdir -- "$folder" 2>/dev/null; fi
exit 0
