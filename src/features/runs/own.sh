#!/bin/bash
# Usage: own seal FOLDER HASH < FILES  notes their hashes, and ends with 3 unless those have HASH
#        own keep FILE [SOURCE]     makes FILE, whose name is its hash, a read-only copy of SOURCE
#        own copies FOLDER          names the copies that its job has not changed
#        own reopen FOLDER PROJECT  deletes the copies of inputs that the project no longer has
#        own prune FOLDER...        deletes what can be made again
# Paths start at FOLDER, with "./", and end in NUL.
export LC_ALL=C
readonly lists=.hpc-workbench
# shellcheck source-path=SCRIPTDIR
source ./copies.sh
# shellcheck source-path=SCRIPTDIR
source ./clear.sh

# shellcheck disable=SC2317
given_to_point() { list_given | while IFS= read -r -d '' path; do printf '%s\0' "$point${path#.}"; done; }

case $1 in
  seal)
    cd -- "$2" || exit
    # For a project that is on the cluster, and in git.
    [[ -e ../.gitignore ]] || echo '*' >../.gitignore
    rm -rf -- "$lists/started" "$lists/unfinished"
    tee "$lists/files.$$" | xargs -0r sha256sum -- >"$lists/sums.$$"
    mv -f "$lists/files.$$" "$lists/files" && mv -f "$lists/sums.$$" "$lists/sums" || exit
    [[ $(sed 's/^\\//' "$lists/sums" | cut -c 1-32 | sha256sum) == "$3"* ]] || exit 3
    ;;
  keep)
    draft=${2%/*}/.draft.$$
    trap 'rm -f -- "$draft"' EXIT
    mkdir -p -- "${2%/*}" || exit
    if [[ $3 ]]; then (umask 077 && cp --reflink=auto -- "$3" "$draft"); else mv -- "$2" "$draft"; fi &&
      [[ $(sha256sum <"$draft") == "${2##*/}"* ]] && chmod 500 -- "$draft" && mv -fT -- "$draft" "$2"
    ;;
  copies) ! cd -- "$2" 2>/dev/null || { unchanged_copies && in_each_point given_to_point; } ;;
  reopen) ! cd -- "$2" 2>/dev/null || drop_gone_inputs "$3" ;;
  prune)
    for folder in "${@:2}"; do
      [[ -d $folder/$lists && ! -L $folder ]] || continue
      cd -- "$folder" || exit
      [[ -e $lists/changes.list ]] && is_spare=yes || is_spare=''
      # See startCommand in startFiles.ts. One list for all, as a mark for each would cost an inode.
      [[ ! $is_spare ]] || echo "${folder##*/}" >>"../.pruned-$UID"
      rm -f -- "$lists/start.sh"
      IFS= read -r -d '' script 2>/dev/null <"$lists/script" && rm -f -- "$script" "${folder%/*/*}/$script"
      {
        if [[ -s $lists/commit ]] && [[ $(git --git-dir=.git rev-parse HEAD) == "$(<"$lists/commit")" ]]; then rm -rf .git; fi
        in_each_point clear_folder
        clear_folder
        # A job that is put back in the queue must stop, not run without its code.
        [[ $is_spare ]] || echo "echo 'HPC Workbench: the code of this ended job has been cleared away. Use Resubmit Job.' >&2; exit 1" >"$lists/start.sh"
        # One that was never finished has had no job.
        if [[ -d $lists/unfinished || ! -e $lists/outcome && ! $(find . -name "$lists" -prune -o ! -type d -print -quit 2>&1) ]] && cd ..; then
          rm -rf -- "$folder"
          # A small archive of the code is kept, as it makes the next submit quicker.
          find ".code-$UID" -name '*.tar' -links 1 -size +200M -delete
          [[ $(ls) ]] || rm -f .sent .submits .too-large
          [[ $(ls -AI .gitignore) ]] || { rm -f .gitignore && rmdir -- "$PWD"; }
        fi
      } 2>/dev/null
    done
    exit 0
    ;;
esac
