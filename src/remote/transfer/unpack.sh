#!/bin/bash
# Usage: unpack CHECKSUM ALWAYS_RENAMES [MODE FILE]... < ARCHIVE
# The archive has a folder, numbered from 0, for each run of FILEs that share one. They take their
# names only if CHECKSUM is that of them all.
set -euo pipefail
export LC_ALL=C
readonly checksum=$1 always_renames=$2
# shellcheck source-path=SCRIPTDIR
source ../files/place.sh

shift 2
while (($#)); do
  modes+=("$1") targets+=("$2")
  shift 2
done
trap remove_drafts EXIT
make_drafts

members=()
for index in "${!draft_folders[@]}"; do members+=(-C "${draft_folders[index]}" "$index"); done
env -u TAR_OPTIONS tar -xf - --no-same-owner --no-same-permissions --warning=no-timestamp \
  --no-unquote --strip-components=1 "${members[@]}"
[[ $(printf '%s\0' "${drafts[@]}" | xargs -0 cat | cksum) == "$checksum" ]] || fail 'Checksum differs'
place "$always_renames"
