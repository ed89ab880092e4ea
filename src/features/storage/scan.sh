#!/bin/bash
# Usage: scan FOLDER SECONDS MAX_FILES
# Prints the folder's real path and a NUL, then lines: "ENDING KIB FILES" for it all, and
# "TYPE KIB FILES PATH" for all that matters on its first two levels. In a path, \1 is a line break.
set -eu
export LC_ALL=C

cd -P -- "$1"
printf '%s\0' "$PWD"
{
  status=0
  timeout --foreground "$2" nice find . -xdev -mindepth 1 -printf '%y %k %n %i %P\0' || status=$?
  printf '\0end %s\0' "$status"
} 2>/dev/null | tr '\n\0' '\1\n' | awk -v limit="$3" '
  function add(path, type) {
    if (!(path in types)) {
      if (kept > 200000) return
      kept++
      types[path] = type
    }
    kib[path] += $2
    files[path]++
  }
  BEGIN { ending = "cut" }
  $1 == "end" { ending = $2 == 0 ? "whole" : $2 == 1 ? "closed" : "cut"; exit }
  NR > limit { exit }
  # A file with several names takes its space once.
  NF >= 4 && ($1 == "d" || $3 == 1 || !seen[$4]++) {
    all_kib += $2
    all_files++
    depth = split(substr($0, length($1 $2 $3 $4) + 5), parts, "/")
    add(parts[1], depth > 1 ? "d" : $1)
    if (depth > 1) add(parts[1] "/" parts[2], depth > 2 ? "d" : $1)
  }
  END {
    printf "%s %.0f %.0f\n", ending, all_kib, all_files
    for (path in types) {
      if (kib[path] * 500 > all_kib || files[path] * 500 > all_files) {
        printf "%s %.0f %.0f %s\n", types[path], kib[path], files[path], path
      }
    }
  }'
