#!/bin/bash
# Starts the request server, which comes next on stdin, under the user's login shell: that is
# what puts Slurm on PATH and sets the umask and limits that their jobs inherit.

IFS= read -r -d '' HPC_WORKBENCH_SERVER || exit
export HPC_WORKBENCH_SERVER

# Start-up files may print and read, so the protocol moves to descriptors 3 and 4.
exec 3<&0 4>&1 </dev/null >&2

case ${SHELL##*/} in
  bash | zsh | fish | ksh) login_shell=$SHELL ;;
  *) login_shell=bash ;; # csh closes inherited descriptors, and takes no command with -l.
esac

# The last word tells an administrator what this process is.
# shellcheck disable=SC2016
start_server='exec bash --norc -p -c "eval \"\$HPC_WORKBENCH_SERVER\"" hpc-workbench'
"$login_shell" -l -c "$start_server"

# A profile that ends in "exec zsh" never runs our command. A server that did run ends only on a
# signal or at the end of its input, and then this one ends at once too.
if (($? < 128)); then eval "$start_server"; fi
