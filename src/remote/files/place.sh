#!/bin/bash
# The part of a save or an upload that gives files their names. Its processes go by folders, not files.
#
# The script fills $targets, with those of one folder next to each other, and $modes, with those of
# their sources in octal, or "-". It calls make_drafts, writes $drafts, and calls place.
targets=() modes=() drafts=() draft_folders=() placed=()
# shellcheck source-path=SCRIPTDIR
source ./journal.sh

fail() {
  echo "$1" >&2
  exit 1
}

# Private folders beside the targets, which hand on the group and default ACL of the real ones.
make_drafts() {
  local target folder last=. missing=() hidden=.hpc-workbench.$$.$RANDOM
  for target in "${targets[@]}"; do
    [[ ! -d $target || -L $target ]] || fail "$target: Is a directory"
    if [[ ${target%/*} != "$last" ]]; then
      last=${target%/*}
      folder=$last/$hidden.${#draft_folders[@]}
      draft_folders+=("$folder")
      [[ -d $last/ ]] || missing+=("$last")
    fi
    drafts+=("$folder/${target##*/}")
  done
  if ((${#missing[@]})); then mkdir -p -- "${missing[@]}"; fi
  mkdir -m 700 -- "${draft_folders[@]}"
}

# It runs as the script ends, so also if only some files have got their names.
remove_drafts() {
  note_changes ${placed[@]+"${placed[@]}"}
  rm -rf -- ${draft_folders[@]+"${draft_folders[@]}"}
}

# Gives a lone draft the mode that it would have, had it been created with that of its source.
narrow_as_new() {
  local probe=${drafts[0]%/*}/.probe allowed mode
  if [[ $probe == "${drafts[0]}" ]]; then probe+=2; fi
  mkdir -- "$probe"
  allowed=$(stat -c %a -- "$probe")
  printf -v mode %o $((8#${modes[0]/-/666} & 8#$allowed | 8#400))
  chmod "$mode" -- "${drafts[0]}"
}

# Usage: by_folder FUNCTION INDEX...   calls it with the indexes of each folder
by_folder() {
  local index run=()
  for index in "${@:2}"; do
    if ((${#run[@]})) && [[ ${drafts[index]%/*} != "${drafts[run[0]]%/*}" ]]; then
      "$1" "${run[@]}"
      run=()
    fi
    run+=("$index")
  done
  if ((${#run[@]})); then "$1" "${run[@]}"; fi
}

# Marks in $lost the drafts that did not get their target's ACL.
copy_access() {
  local index old=()
  for index; do
    if [[ -r ${targets[index]} ]]; then old+=("${targets[index]}"); else lost[index]=1; fi
  done
  ((${#old[@]})) || return 0
  cp --attributes-only --preserve=mode,ownership -t "${drafts[$1]%/*}" -- "${old[@]}" 2>/dev/null ||
    for index; do lost[index]=1; done
}

rename() {
  local index new=()
  for index; do new+=("${drafts[index]}"); done
  mv -f -t "${targets[$1]%/*}/" -- "${new[@]}"
}

# Usage: replaced_mode OLD SOURCE   sets $mode. transfer/localModes.ts has the same rule.
replaced_mode() {
  mode=$((8#$1 & 8#777))
  [[ $2 != - ]] || return 0
  local source=$((8#$2)) shift bits
  mode=$((mode & 8#600 | source & 8#100))
  for shift in 3 0; do
    bits=$((8#$1 >> shift & 7))
    if ((bits & 4 && !(source >> shift & 4))); then continue; fi
    mode=$((mode | (bits & 6 | (bits & 5 ? source >> shift & 1 : 0)) << shift))
  done
}

# Usage: overwrite DRAFT TARGET OLD_MODE MODE
# The file grows first, so that a full quota stops us before any byte is lost.
overwrite() (
  local old_size size
  old_size=$(stat -c %s -- "$2")
  size=$(stat -c %s -- "$1")
  if [[ -O $2 ]] && (($4 != (8#$3 & 8#777) || !($4 & 8#200))); then
    chmod "$(printf %o $(($4 | 8#200)))" -- "$2"
    trap 'chmod "$(printf %o "$4")" -- "$2"' EXIT
  fi
  chmod u+r -- "$1"
  local copy=(dd if="$1" of="$2" bs=256K 'iflag=skip_bytes,count_bytes' oflag=seek_bytes 'conv=notrunc,fsync' status=none)
  if ((size > old_size)) && ! "${copy[@]}" skip="$old_size" seek="$old_size"; then
    truncate -s "$old_size" -- "$2"
    exit 1
  fi
  "${copy[@]}" count="$old_size"
  truncate -s "$size" -- "$2"
  # Only its owner may set a file's time.
  if [[ -O $2 ]]; then touch -m -r "$1" -- "$2"; fi
)

# Usage: place ALWAYS_RENAMES
# A file is written over where a rename would lose its owner, group, ACL or other names.
place() {
  local index old=() old_files=() new_files=() lost=() renamed=() in_place=() by_mode=()
  for index in "${!targets[@]}"; do
    if [[ -f ${targets[index]} && ! -L ${targets[index]} ]]; then
      old+=("$index") old_files+=("${targets[index]}") new_files+=("${drafts[index]}")
    fi
  done
  if ((${#old[@]})); then
    chmod u+w -- "${new_files[@]}"
    by_folder copy_access "${old[@]}"
    choose_ways "$1"
  fi
  placed=("${targets[@]}")
  for index in "${!targets[@]}"; do
    if [[ ${in_place[index]-} ]]; then
      # A cancellation or a dropped link must not leave half a file.
      trap '' HUP TERM
      overwrite "${drafts[index]}" "${targets[index]}" "${in_place[index]% *}" "${in_place[index]#* }"
      trap - HUP TERM
    else
      renamed+=("$index")
    fi
  done
  by_folder rename ${renamed[@]+"${renamed[@]}"}
}

# Fills $in_place for the files to write over, and gives the drafts of the others their modes.
choose_ways() {
  local looks at index target mode old_mode group names new_mode new_group octal files
  looks=$(stat -c %a:%g:%h -- "${old_files[@]}" "${new_files[@]}")
  # shellcheck disable=SC2206
  looks=($looks)
  for at in "${!old[@]}"; do
    index=${old[at]} target=${old_files[at]}
    old_mode=${looks[at]%%:*} group=${looks[at]#*:} names=${looks[at]##*:}
    new_mode=${looks[at + ${#old[@]}]%%:*} new_group=${looks[at + ${#old[@]}]#*:}
    if [[ ${group%:*} != "${new_group%:*}" ]]; then lost[index]=1; fi
    replaced_mode "$old_mode" "${modes[index]}"
    if [[ $1 != true && (-O $target && ($names != 1 || ${lost[index]-}) || ! -O $target && -w $target) ]]; then
      [[ -O $target ]] || ((!(8#$old_mode & ~mode & 8#044))) ||
        fail "$target belongs to someone else, and more people can read it than can read yours"
      in_place[index]="$old_mode $mode"
      continue
    fi
    # The old group's rights must not pass to another.
    if [[ ${lost[index]-} ]]; then mode=$((mode & ~8#070)); fi
    if ((mode != (8#$new_mode & 8#777))); then by_mode[mode]+=" $index"; fi
  done
  for mode in ${by_mode[@]+"${!by_mode[@]}"}; do
    files=()
    for index in ${by_mode[mode]}; do files+=("${drafts[index]}"); done
    printf -v octal %o "$mode"
    chmod "$octal" -- "${files[@]}"
  done
}
