#!/bin/bash
# Usage: install-key PUBLIC_KEY
set -eu

umask 077
mkdir -p ~/.ssh
keys=~/.ssh/authorized_keys
touch -a "$keys"
read -r _ body _ <<<"$1"
in_use=$(sed '/^[[:space:]]*#/d' "$keys")
if [[ $in_use != *"$body"* ]]; then
  # The last line may lack its line end.
  if [[ $(tail -c 1 "$keys") ]]; then echo >>"$keys"; fi
  printf '%s\n' "$1" >>"$keys"
fi
