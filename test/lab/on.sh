#!/bin/bash
# Usage: on.sh HOST COMMAND [ARG...]
#
# Runs a command as root on one of the lab's hosts, without going through SSH.
set -eu

holder=$(<"$HPC_LAB/hosts/$1")
shift
exec nsenter --target "$holder" --mount --net --uts --ipc \
  /usr/bin/env -i PATH=/usr/sbin:/usr/bin HOME=/root LANG=C.UTF-8 "$@"
