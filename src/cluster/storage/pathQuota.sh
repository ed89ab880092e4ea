#!/bin/bash
# Usage: path-quota PATH [READER]
# Asks for the quotas on PATH, or on the nearest folder above it that exists.
# Prints fields that each end in NUL: "present" or "missing", the real path, its device, group and
# GPFS fileset, df's output, then a reader, a scope and the output of each command that it ran.
# Exit statuses are ignored, since being over quota counts as a failure.
# shellcheck disable=SC2317 # The readers are called by name.

export LC_ALL=C
PATH=$PATH:/usr/lpp/mmfs/bin

has() { type -P "$1" >/dev/null; }

section() {
  printf '%s\0' "$reader" "$1"
  "${@:2}" | tr -d '\0'
  printf '\0'
}

ask_lustre() {
  has lfs || return
  local project
  read -r project _ < <(lfs project -d "$folder" 2>/dev/null)
  section user lfs quota -u "$user" "$folder"
  section group lfs quota -g "$group" "$folder" 2>/dev/null
  if [[ $project =~ ^[1-9][0-9]*$ ]]; then section project lfs quota -p "$project" "$folder"; fi
}

gpfs_quota() {
  mmlsquota "$@" -Y "${device#/dev/}" 2>/dev/null | grep . || mmlsquota "$@" "${device#/dev/}"
}

ask_gpfs() {
  has mmlsquota || return
  section user gpfs_quota -u "$user"
  section group gpfs_quota -g "$group" 2>/dev/null
  if [[ $fileset ]]; then section project gpfs_quota -j "$fileset"; fi
}

ask_beegfs() {
  if has beegfs-ctl; then
    section user beegfs-ctl --getquota --csv --mount="$mount" --uid "$user"
    section group beegfs-ctl --getquota --csv --mount="$mount" --gid "$group" 2>/dev/null
  elif [[ $type == beegfs ]] && has beegfs; then
    section user beegfs quota list-usage
  fi
}

ceph_attributes() {
  local each=$folder name
  while getfattr --absolute-names -n ceph.dir.rbytes "$each"; do
    for name in dir.rentries quota.max_bytes quota.max_files; do
      getfattr --absolute-names -n "ceph.$name" "$each" 2>/dev/null
    done
    [[ $each != "$mount" && $each != / ]] || break
    each=$(dirname "$each")
  done
}

ask_ceph() { has getfattr && section directory ceph_attributes; }

ask_quota() {
  has quota || return
  section user quota -u -v -w -p -f "$mount"
  section group quota -g -v -w -p -f "$mount" 2>/dev/null
}

ask_df() { :; }

state=present
folder=$(realpath -m -- "$1") || exit
real=$folder
# Any other failure, such as a stale handle, is for df to report.
while [[ $(stat -c '' -- "$folder/" 2>&1) =~ (No\ such\ file\ or|Not\ a)\ directory$ ]]; do
  state=missing
  folder=$(dirname "$folder")
done

space=$(df -Pk -- "$folder") || exit
read -r device type mount < <(df --output=source,fstype,target -- "$folder" | tail -n 1)
user=$(id -un)
group=$(stat -c %G -- "$folder")
fileset=$(mmlsattr -L "$folder" 2>/dev/null | sed -n 's/^fileset name: *//p')
printf '%s\0' "$state" "$real" "$device" "$group" "$fileset" "$space"$'\n'"$(df -Pi -- "$folder")"

reader=$2
if [[ ! $reader && $type =~ ^(lustre|gpfs|beegfs|ceph)$ ]]; then reader=$type; fi
if [[ $reader ]]; then
  "ask_$reader"
else
  # The type says little under a re-export or FUSE, so each command that is installed gets a try.
  for reader in lustre gpfs beegfs ceph quota; do "ask_$reader" 2>/dev/null; done
fi
exit 0
