#!/bin/sh
# ssh takes one program with no arguments, and ours is a script for the editor's own Node.
exec "$HPC_ASKPASS_NODE" "$HPC_ASKPASS_CLIENT" "$@"
