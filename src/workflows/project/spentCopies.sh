#!/bin/bash
# Usage: spent-copies NAME PROJECTS FOLDER...
#
# Prints the real path of each frozen copy, and a NUL. They are in the folder NAME of a project:
# of each one in PROJECTS, and of each FOLDER.
shopt -s nullglob
for project in "$2"/* "${@:3}"; do
  for copy in "$project/$1"/????-??-??T??????-????; do
    if [[ -d $copy && ! -L $copy ]]; then realpath -z -- "$copy"; fi
  done
done
