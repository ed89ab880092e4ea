# shellcheck shell=sh disable=SC2016,SC2089,SC2090,SC2154
# Keeps a session's PATH first in the login shells that it starts, as /etc/profile may replace it.
# A start-up file can replace any variable that names a hook, so the shells get stand-ins.

# Usage: keep_path FOLDER, where write_path_hooks has put them.
keep_path() {
  # A container that the user started may have a /tmp of its own.
  [ -r "$1/restore" ] || return 0
  # A job that came from a session may have these already, and a hook must not run itself.
  [ "$HPC_WORKBENCH_HOOKS" ] ||
    HPC_WORKBENCH_BASH_ENV=$BASH_ENV HPC_WORKBENCH_SHELL=$SHELL HPC_WORKBENCH_ZDOTDIR=$ZDOTDIR
  HPC_WORKBENCH_HOOKS=$1 BASH_ENV=$1/script.bash PATH=$1/bin:$PATH
  if [ -f "$1/bin/${SHELL##*/}" ] && [ -x "$1/bin/${SHELL##*/}" ]; then SHELL=$1/bin/${SHELL##*/}; fi
  # A shell that is named by its path passes the stand-ins by, and has only these variables.
  if [ -f "$1/bin/zsh" ]; then export ZDOTDIR="$1"; fi
  if [ -f "$1/bin/fish" ]; then export XDG_DATA_DIRS="$1:${XDG_DATA_DIRS:-/usr/local/share:/usr/share}"; fi
  HPC_WORKBENCH_PROMPT='eval "${_hpc_prompt-. "$HPC_WORKBENCH_HOOKS/prompt.bash" 2>/dev/null}"'
  # The editor's own start-up file for a login shell puts this first, after the user's.
  export VSCODE_PATH_PREFIX="$PATH:"
  export BASH_ENV PROMPT_COMMAND="$HPC_WORKBENCH_PROMPT" HPC_WORKBENCH_PROMPT HPC_WORKBENCH_HOOKS \
    HPC_WORKBENCH_BASH_ENV HPC_WORKBENCH_SHELL HPC_WORKBENCH_ZDOTDIR
}
