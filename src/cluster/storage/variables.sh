#!/bin/bash
# Usage: variables NAME...
# Prints the value that each has in the user's login, ended by NUL.

for name; do printf '%s\0' "$(printenv -- "$name")"; done
