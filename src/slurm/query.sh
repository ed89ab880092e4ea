#!/bin/bash
# Usage: query [--gzip MAX_BYTES] PROGRAM [ARG...]
# Runs a Slurm command without the variables that would hide rows, reshape them or narrow it.

unset "${!SQUEUE_@}" "${!SINFO_@}" "${!SACCT_@}" "${!SCANCEL_@}"
export SLURM_TIME_FORMAT=%s SLURM_BITSTR_LEN=0 LC_ALL=C
# With no TZ, the C library looks at this file again for each time that is printed.
export TZ=${TZ-:/etc/localtime}

if [[ $1 == --gzip ]]; then
  limit=$2
  shift 2
  if type gzip &>/dev/null; then
    "$@" | head -c "$limit" | GZIP='' gzip -1
    exit "${PIPESTATUS[0]}"
  fi
fi
exec "$@"
