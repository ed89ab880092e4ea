# shellcheck shell=bash disable=SC2154
# What can be made again, in the own folder or the point's folder that is the working directory.

# Prints the paths, each ended by NUL, of its unchanged code and copies, and of its links.
list_given() {
  # A file that the job has changed is a result. So, to be safe, is one with an odd name.
  xargs -0r sha256sum -- <"$lists/files" | grep -Fxf "$lists/sums" | grep -v '^[\]' | cut -c 67- | tr '\n' '\0'
  unchanged_copies
  # shellcheck disable=SC2016
  xargs -0r sh -c 'find "$@" -maxdepth 0 -type l -print0' - <"$lists/links"
} 2>/dev/null

clear_folder() {
  local link place kept
  # Afterwards nothing would tell the job's deletes from ours.
  [[ ! -e $lists/started ]] || deleted_copies >"$lists/deleted"
  [[ -s $lists/deleted ]] || rm -f -- "$lists/deleted"
  rm -f -- "$lists/started"
  list_given | xargs -0r rm -f --
  sed -z 's|$|/__pycache__|' "$lists/folders" | xargs -0r rm -rf --
  { cat "$lists/folders" && sed -sz '1d; s|/[^/]*$||' "$lists"/copies-*; } | sed -z 's|^\./||' | sort -ruz | xargs -0r rmdir -p --
  while IFS= read -r -d '' link; do
    [[ -L $link ]] && place=$(readlink -- "$link") && rmdir -- "$place" && rm -- "$link" && rmdir -- "${place%/*}"
  done <"$lists/elsewhere"
  kept=(! -name inherited ! -name reason ! -name unfinished ! -name outcome ! -name usage ! -name wrote ! -name deleted ! -name borrowed)
  kept+=(! -name found ! -name seen ! -name opened)
  # A copy whose original is gone can't be made again. A rerun must still know it for an input.
  [[ ! $(gone_inputs | tr '\0' .) ]] || kept+=(! -name copies-of-inputs)
  find "$lists" -mindepth 1 -maxdepth 1 "${kept[@]}" -exec rm -rf -- {} +
} 2>/dev/null

# Usage: in_each_point COMMAND... It runs in those of a sweep's points that have not been cleared.
in_each_point() {
  local point
  for point in ./hpc-points/*/*; do [[ ! -e $point/$lists/files ]] || (cd -- "$point" && "$@"); done
}
