# shellcheck shell=bash
# Prints the paths, each ended by NUL, of the copies in this own folder that are still as their
# originals are. A list of copies has the folder that they came from as its first record.
unchanged_copies() {
  local list source side path
  for list in .hpc-workbench/copies-*; do
    IFS= read -r -d '' source <"$list" || continue
    for side in . "$source"; do
      # shellcheck disable=SC2016
      sed -z 1d "$list" | sort -zu | (cd -- "$side" &&
        xargs -0r sh -c 'find "$@" -maxdepth 0 ! -type d -printf "%s %T@ %p\0"' -)
    done | sort -z | uniq -zd | while IFS= read -r -d '' path; do
      path=${path#* * }
      # Through a link that the job has made, it would be the original itself.
      [[ ${path%/*} -ef $source/${path%/*} ]] || printf '%s\0' "$path"
    done
  done 2>/dev/null
}
