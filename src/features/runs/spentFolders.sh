#!/bin/bash
# Usage: spent-folders NAME OTHER_NAME PROJECTS FOLDER...
#
# Prints the real path of each own folder and frozen copy, and a NUL. They are in the two named
# folders of a project: of each one in PROJECTS, and of each FOLDER.
shopt -s nullglob
for project in "$3"/* "${@:4}"; do
  for copy in "$project"/{"$1","$2"}/????-??-??T??????-????; do
    if [[ -d $copy && ! -L $copy ]]; then realpath -z -- "$copy"; fi
  done
done
