#!/bin/bash
# Usage: df FOLDER
# Prints the space, then the file counts, of the file system that holds FOLDER.

export LC_ALL=C
df -Pk -- "$1" || exit
df -Pi -- "$1" || true # Some file systems count no files.
