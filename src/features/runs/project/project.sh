#!/bin/bash
# Usage: project stamps FOLDER < PATHS    describes each that exists, in two records
#        project unchanged FOLDER < FILES  names the first that it would be a loss to replace
#        project hashes FOLDER < PATHS    prints a line for each, as sha256sum does
#        project contents FOLDER COUNT < PATHS    names so many of the files under each
#        project arrange FOLDER OWN_FOLDERS UMASK SOURCE < STEPS
# Paths start at FOLDER, with "./". They end in NUL, and so do the records.
# A file is the stamp that was seen, the hash of what is to replace it, and its path.
#
# A step is a letter, a value, a space and a path: see `Step` in remote.ts. Like steps that follow
# one another are done by one process.
set -o pipefail
shopt -s nullglob
export LC_ALL=C
unset TAR_OPTIONS

if [[ $1 == arrange ]]; then
  if [[ ! -d $2 ]]; then
    mkdir -p -- "${2%/*}/" && (umask "$(printf %o $(($(umask) | 0$4)))" && mkdir -p -- "$2") || exit
  fi
elif [[ ! -e $2 ]]; then
  cat >/dev/null
  exit 0
fi
cd -- "$2" || exit

each() { printf '%s\0' "${paths[@]}" | xargs -0 "$@" --; }

apply() {
  local path value=${1:1}
  case $1 in
    r) each rm -f ;;
    e)
      for path in "${paths[@]}"; do rm -rf -- "$path/__pycache__"; done 2>/dev/null
      each rmdir 2>/dev/null || true
      ;;
    a*)
      for path in "${paths[@]}"; do
        [[ ! -e $path && ! -L $path ]] || mv -T -- "$path" "$path$value" || return
      done
      ;;
    d*) (umask "$(printf %o $(($(umask) | 0$value)))" && each mkdir -p) ;;
    m*) each chmod "$value" ;;
    l) for path in "${paths[@]}"; do ln -sfT -- "${path#*//}" "${path%%//*}" || return; done ;;
    # Python trusts its cache if the source has the same size, and the same time to the second.
    p)
      for path in "${paths[@]}"; do printf '%s\0' "${path%/*}/__pycache__/${path##*/}".*.pyc; done |
        xargs -0r rm -f -- 2>/dev/null || true
      ;;
    f)
      # Folders that the source lacks are made by a later step.
      {
        printf '%s\0' "${paths[@]}" | tar -C "$source" -chf - --acls --no-recursion --null -T - |
          tar -xpf - --acls --same-owner --touch
        each chmod u+rwx || true
      } 2>/dev/null
      ;;
    c) (here=$PWD && cd -- "$source" && each cp -fL --reflink=auto --preserve=mode,ownership,timestamps --parents -t "$here") ;;
    k)
      local absent=()
      for path in "${paths[@]}"; do [[ -e $path || -L $path ]] || absent+=("$path"); done
      ((${#absent[@]} == 0)) || { paths=("${absent[@]}") && apply c; }
      ;;
    w)
      # Beside the link's target, or else in it. With neither, a later step makes a plain folder.
      local target place
      for path in "${paths[@]}"; do
        [[ ! -e $path ]] || continue
        target=$(realpath -- "$source/$path") || continue
        for place in "$target.$own_folders" "$target/$own_folders"; do
          (umask 077 && mkdir -p -- "$place/${PWD##*/}") 2>/dev/null && ln -sT -- "$place/${PWD##*/}" "$path" && break
        done
      done
      return 0
      ;;
    i)
      # One process for each folder, not for each entry.
      local group=() folder=${paths[0]%/*}
      for path in "${paths[@]}" /; do
        if [[ ${path%/*} != "$folder" ]]; then
          if ((${#group[@]})); then
            mkdir -p -- "$folder" && printf '%s\0' "${group[@]}" | xargs -0 ln -s -t "$folder" -- || return
          fi
          group=() folder=${path%/*}
        fi
        [[ -e $path || -L $path ]] || group+=("$source/${path#./}")
      done
      ;;
    n) [[ ! -d $own_folders ]] || printf '%s\0' "${paths[@]}" >>"$own_folders/.sent" ;;
  esac
}

stamps() {
  # A file that we can't see must not pass for one that is missing, and be overwritten.
  # shellcheck disable=SC2016
  { faults=$(xargs -0r sh -c 'find "$@" -maxdepth 0 -printf "$0"' '%y%Y %m %s:%T@:%C@ %p\0%l\0' 2>&1 >&3); } 3>&1
  ! grep -Ev '(No such file or directory|Not a directory|levels of symbolic links|^)$' <<<"$faults" >&2
}

case $1 in
  stamps) stamps ;;
  unchanged)
    declare -A seen=()
    while IFS= read -r -d '' record; do seen[${record#* * }]=${record%% ./*}; done
    printf '%s\0' "${!seen[@]}" | stamps | while IFS= read -r -d '' record && read -r -d '' _; do
      record=${record#* * } && path=${record#* } && known=${seen[$path]}
      # With the new content, it was written by this very request, whose answer got lost.
      [[ ${record%% *} == "${known% *}" || -f $path && $(sha256sum <"$path") == "${known#* }"* ]] ||
        { printf %s "${path#./}" && exit 1; }
    done
    ;;
  hashes) xargs -0r sha256sum -- ;;
  contents)
    while IFS= read -r -d '' path; do
      find "$path" -name __pycache__ -prune -o ! -type d -print0 |
        tr '\0\n' '\n\0' | head -n "$3" | tr '\0\n' '\n\0'
    done
    exit 0
    ;;
  arrange)
    own_folders=$3 source=$5 last='' paths=()
    while IFS= read -r -d '' step; do
      if [[ ${step%% *} != "$last" && $last ]]; then
        apply "$last" || exit
        paths=()
      fi
      last=${step%% *}
      paths+=("${step#* }")
    done
    [[ ! $last ]] || apply "$last"
    ;;
esac
