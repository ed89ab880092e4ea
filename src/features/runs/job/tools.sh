#!/bin/bash -p
# Is cp, rsync, tar, find and scontrol for a job in an own folder. The real ones would take a linked
# input for a mere link. They would miss its files, and changing the "copy" would change the original.
shopt -s extglob nullglob dotglob
readonly name=${0##*/} lists=${0%/bin/*}
readonly own=${lists%/*}

while IFS= read -r real; do [[ $real == */.hpc-workbench/bin/* ]] || break; done < <(type -ap "$name")
[[ $real && $real != */.hpc-workbench/bin/* ]] || { echo "$name: command not found" >&2 && exit 127; }

# Usage: find_links PATH. Sets $top to its full path, and $links to our links at or below that.
find_links() {
  local link
  links=()
  if [[ -L $1 ]]; then
    top=$(realpath -- "$(dirname -- "$1")")/${1##*/}
  elif [[ -d $1 ]]; then
    top=$(realpath -- "$1")
  else
    return 1
  fi
  [[ $top/ == "$own"/* ]] || return
  while IFS= read -r -d '' link; do
    [[ $own/${link#./}/ != "$top"/* ]] || links+=("$own/${link#./}")
  done <"$lists/stand-ins"
  ((${#links[@]}))
}

has_links() {
  local path
  for path; do ! find_links "$path" || return 0; done
  return 1
}

# Whether the word at this index is a source that is one of our links to a folder.
is_linked_folder() {
  [[ ${words[$1 - 1]} != @(--exclude|--include|--filter|--directory|-C) && -L ${words[$1]} && -d ${words[$1]} ]] &&
    find_links "${words[$1]}"
}

# cp refuses to put a folder where a link is, so each such folder is copied to the original's place.
copy_back() {
  local folder=${words[-1]} word options=() sources=() others=() status=0
  [[ " $* " != *\ @(-t|-T|--target-directory*|--parents)\ * ]] && find_links "$folder/." || return 0
  for word in "${words[@]:0:$#-1}"; do
    case $word in
      -*) options+=("$word") ;;
      */.) sources+=("${word%.}"*) ;;
      *) sources+=("$word") ;;
    esac
  done
  for word in "${sources[@]}"; do
    word=${word%/}
    if [[ -d $word && -L $top/${word##*/} && ! $word -ef $top/${word##*/} ]] && (find_links "$top/${word##*/}"); then
      "$real" "${options[@]}" "$word/." "$top/${word##*/}/" || status=1
    else
      others+=("$word")
    fi
  done
  ((${#others[@]} < ${#sources[@]})) || return 0
  ((${#others[@]} == 0)) || "$0" "${options[@]}" "${others[@]}" "$folder" || status=1
  exit "$status"
}

# The user's own links stay links, so ours are replaced afterwards.
copy() {
  local folder=${words[-1]} index sources=() source link copy original
  for index in "${!words[@]}"; do
    case ${words[index]} in
      --target-directory=*) folder=${words[index]#*=} ;;
      --target-directory | -t | -[!-]*t) folder=${words[index + 1]} ;;
    esac
  done
  for index in "${!words[@]}"; do
    source=${words[index]}
    if [[ $source == "$folder" ]] || ! find_links "$source"; then continue; fi
    if [[ -L $source && -d $source && " $* " != *' --parents '* ]]; then words[index]=$(readlink -- "$source"); else sources+=("$source"); fi
  done
  ((${#sources[@]})) || return 0

  "$real" "${words[@]}"
  local status=$?
  for source in "${sources[@]}"; do
    find_links "$source"
    for link in "${links[@]}"; do
      original=$(readlink -- "$link")
      for copy in "$folder"{,"/${top##*/}","/$source"}"${link#"$top"}"; do
        [[ -L $copy && $(readlink -- "$copy") == "$original" && $(realpath -- "${copy%/*}") != "${link%/*}" ]] || continue
        rm -- "$copy" && "$real" -aT -- "$original" "$copy" || status=1
      done
    done
  done
  exit "$status"
}

# It follows all links, and is told to stop at those that are not ours.
search() {
  local starts=() start link ours=(-false)
  [[ $1 != -L ]] || return 0
  [[ $1 != -[HP] ]] || shift
  while (($#)) && [[ $1 != [-\(!]* ]]; do starts+=("$1") && shift; done
  for start in "${starts[@]:-.}"; do
    find_links "$start" || continue
    for link in "${links[@]}"; do
      link=${start%/}${link#"$top"}
      ours+=(-o -path "${link//[][*?\\]/?}")
    done
  done
  ((${#ours[@]} > 1)) || return 0
  # Nothing stops a search that goes depth first.
  [[ ! " $* " =~ \ -(delete|depth)\  ]] || exec "$real" -H "${starts[@]}" "$@"
  [[ ! " $* " =~ \ -type\ l\  ]] || exec "$real" -H "${starts[@]}" -nowarn ! \( "${ours[@]}" \) \( "$@" \)
  exec "$real" -L "${starts[@]}" -nowarn \( -xtype l ! \( "${ours[@]}" \) -prune \) , \( "${@:--true}" \)
}

# rsync would replace the link by a folder with only the new files.
synchronize_back() {
  local index word link options=() sources=() left_out=()
  find_links "${words[-1]}/." || return 0
  for ((index = 0; index < ${#words[@]} - 1; index++)); do
    word=${words[index]}
    if [[ -e $word && ${words[index - 1]} != --@(ex|in)clude* ]]; then sources+=("$word"); else options+=("$word"); fi
  done
  for link in "${links[@]}"; do
    for word in "${sources[@]}"; do
      [[ $word == */ || $word == */. ]] || { [[ ${link#"$top"}/ == "/${word##*/}"/* ]] && word=$(dirname -- "$word"); } || continue
      word+=${link#"$top"}
      [[ -d $link && -d $word && ! $word -ef $link ]] || continue
      "$real" "${options[@]}" "$word/" "$(readlink -- "$link")/" || exit
      left_out+=("--exclude=${link#"$top"}")
    done
  done
  words=("${left_out[@]}" "${words[@]}")
}

synchronize() {
  local index
  for ((index = 0; index < ${#words[@]} - 1; index++)); do
    if [[ " $* " != *\ @(--relative|-*([a-zA-Z])R*([a-zA-Z]))\ * ]] && is_linked_folder "$index"; then
      words[index]=$(readlink -- "${words[index]}")
    elif [[ ${words[index - 1]} != --@(ex|in)clude ]] && has_links "${words[index]}"; then
      words=(--copy-unsafe-links "${words[@]}")
      return
    fi
  done
}

archive() {
  local index added=''
  if [[ ! $1 =~ ^[a-zA-Z]*[cru] && ! " $* " =~ \ (-[a-zA-Z]*[cru][a-zA-Z]*|--create|--append)\  ]]; then
    ! { has_links . "$@" && "$real" --keep-directory-symlink --version &>/dev/null; } || added=--keep-directory-symlink
  elif [[ " $* " == *\ @(-T|--files-from*)\ * ]] && has_links .; then
    added=--dereference
  else
    for index in "${!words[@]}"; do
      if [[ " $* " != *\ @(-C|--directory*)\ * ]] && is_linked_folder "$index"; then
        words[index]+=/.
        added+=' --transform=s,/[.]/,/,S --transform=s,/[.]$,,S'
      elif [[ ${words[index - 1]} != --exclude ]] && has_links "${words[index]}"; then
        added+=' --dereference'
      fi
    done
  fi
  export TAR_OPTIONS="$TAR_OPTIONS $added"
}

words=("$@")
(($#)) || [[ $name == find ]] || exec "$real"
case $name in
  cp) copy_back "$@" && copy "$@" ;;
  find) search "$@" ;;
  rsync) synchronize_back && synchronize "$@" ;;
  tar) archive "$@" ;;
  scontrol)
    # A job that has moved asks for its script's path to find the code beside it.
    if [[ " $* " == *' show '* ]]; then
      "$real" "$@" | sed -Ef "$lists/scontrol.sed"
      exit "${PIPESTATUS[0]}"
    fi
    ;;
esac
exec "$real" "${words[@]}"
