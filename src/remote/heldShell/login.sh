#!/bin/bash
# Starts the request server, which comes next on stdin, under the user's login shell: that is
# what puts Slurm on PATH and sets the umask and limits that their jobs inherit.

IFS= read -r -d '' HPC_WORKBENCH_SERVER || exit
export HPC_WORKBENCH_SERVER

# Start-up files may print and read, so the protocol moves aside. An interactive login bash closes
# the descriptors below 20.
exec 23<&0 24>&1 </dev/null >&2

# The last word tells an administrator what this process is.
# shellcheck disable=SC2016
start_server='exec bash --norc -p -c "eval \"\$HPC_WORKBENCH_SERVER\"" hpc-workbench'

# A start-up file that ends in "exec zsh" never runs our command, so we go on to a plainer shell.
# A server that did run ends only on a signal, or at the end of its input as the next one will.
try_shell() {
  "$@" -c "$start_server"
  (($? < 128)) || exit
}

# csh closes inherited descriptors and takes no command with -l, so we copy what it sets up.
copy_csh_login() {
  local entry mask='' report="printf 'hpc-workbench-umask=%s\\000' \`umask\`; exec env -0"
  while IFS= read -r -d '' entry; do
    if [[ $mask ]]; then
      export "${entry?}" 2>/dev/null
    elif [[ $entry == *hpc-workbench-umask=* ]]; then
      mask=${entry##*=}
      umask "$mask"
    fi
  done < <(printf '%s\n' "$report" | "$SHELL" -l)
}

case ${SHELL##*/} in
  csh | tcsh) copy_csh_login ;;
  bash | zsh | fish | ksh)
    # Interactive, as in a terminal: .zshrc and most of a .bashrc are read by no other shell.
    try_shell "$SHELL" -l -i
    try_shell "$SHELL" -l
    ;;
  *) try_shell bash -l ;;
esac
eval "$start_server"
