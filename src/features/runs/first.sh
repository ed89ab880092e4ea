# shellcheck shell=bash
# Passes on so many records that end in NUL. An older head has no -z.
first() { tr '\0\n' '\n\0' | head -n "$1" | tr '\0\n' '\n\0'; }
