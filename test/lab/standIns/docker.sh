#!/bin/bash
# Stands in for Docker on a node. "run" runs the command on the node itself, in the volume's folder.
set -eu

[[ $1 == run ]] || exit 0
shift
while [[ $1 == --* ]]; do
  if [[ $1 == --volume ]]; then cd "${2%:*}"; fi
  shift 2
done
exec "${@:2}"
