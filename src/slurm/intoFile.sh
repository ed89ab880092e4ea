#!/bin/bash
# Usage: into-file FILE COMMAND...
# Sends a command's output to a private file, which others of our requests read while it runs.

file=$1
shift
umask 077
rm -f -- "$file"
set -o noclobber
exec >"$file" || exit
trap 'rm -f -- "$file"' EXIT
"$@"
