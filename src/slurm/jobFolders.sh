#!/bin/bash
# Usage: job-folders RELEASE FOLDER... -- SBATCH_COMMAND...
#
# Runs a command that submits a held job, creates folders in whose names %j stands for its id, and
# then releases it, if RELEASE is set. Once there is a job, nothing here may look like a failure.

release=$1
shift
folders=()
while [[ $1 != -- ]]; do
  folders+=("$1")
  shift
done
shift

answer=$("$@")
status=$?
printf '%s\n' "$answer"
id=$(sed -En 's/^Submitted batch job ([0-9]+).*|^([0-9]+)(;.*)?$/\1\2/p' <<<"$answer" | tail -n 1)
if ((status != 0)) || [[ ! $id ]]; then exit $status; fi

for index in "${!folders[@]}"; do
  while [[ ${folders[index]} =~ ^(.*)%([0-9]*)j(.*)$ ]]; do
    printf -v number "%0${BASH_REMATCH[2]}d" "$id"
    folders[index]=${BASH_REMATCH[1]}$number${BASH_REMATCH[3]}
  done
done
mkdir -p -- "${folders[@]}"
if [[ $release ]]; then scontrol release "$id" || echo "Job $id is still held." >&2; fi
exit 0
