#!/bin/bash
# Usage: spare PROJECT FOLDER BASE < ARCHIVE
#
# Makes a spare folder of our files in ARCHIVE and two archives of the project's code: one of the
# version BASE, which all spare folders share, and one of what differs from that.
set -o pipefail
export LC_ALL=C
unset TAR_OPTIONS
readonly runs=${2%/*} lists=$2/.hpc-workbench
readonly store=$runs/.code-$UID

# Usage: pack LIST ARCHIVE. A link that the user has put in the place of a file stands for that file.
pack() {
  local options=(-C "$project" --acls --no-recursion --ignore-failed-read --warning=none --null -T -)
  sed -zn 's|^[fd] [^ ]* [^ ]* \(.*\)/$|\1|p' "$1" | tar -chf "$2" --hard-dereference "${options[@]}"
  (($? < 2)) && sed -zn 's|^l [^ ]* [^ ]* \(.*\)/$|\1|p' "$1" | tar -rf "$2" "${options[@]}"
}

project=$1
[[ -d $runs ]] || mkdir -m "$(stat -Lc %a -- "$project")" -- "$runs" || exit
# For a project that is on the cluster, and in git.
[[ -e $runs/.gitignore ]] || echo '*' >"$runs/.gitignore"
mkdir -p -- "$2" && umask 077 && mkdir -p -- "$lists" "$store" && cd -- "$lists" || exit
rm -f base.list base.tar
tar -xmf - || exit
[[ ! -e $project/.git ]] || git -C "$project" rev-parse -q --verify HEAD >commit 2>/dev/null

if [[ -e base.list ]]; then
  pack base.list base.tar && rm -f -- "$store"/* || exit
  # A hard link keeps the base for as long as a job needs it. Not every file system has them.
  for kind in list tar; do
    ln -- "base.$kind" "$store/$3.$kind" 2>/dev/null ||
      { cp -- "base.$kind" "$store/draft" && mv -- "$store/draft" "$store/$3.$kind"; } || exit
  done
else
  # A purge goes by age.
  touch -c -- "$store/$3".{list,tar}
  for kind in list tar; do
    ln -- "$store/$3.$kind" "base.$kind" 2>/dev/null || cp -- "$store/$3.$kind" "base.$kind" || exit
  done
fi
pack changes.list changes.tar
