#!/bin/bash
# Usage: architecture NODE,NODE...
# Prints the first architecture that Slurm knows for one of the nodes, or else this host's.

if [[ $1 && $(scontrol show node "$1") =~ Arch=([a-z0-9_]+) ]]; then
  echo "${BASH_REMATCH[1]}"
else
  uname -m
fi
