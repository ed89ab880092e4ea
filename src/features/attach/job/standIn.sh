#!/bin/sh
# Usage: stand_in SHELL [--in-place-of ANOTHER] [ARGUMENT]...
#
# Runs the real shell. If it is to be a login shell, the PATH that we got comes first again after
# its start-up files.

_real=$1 _hooks=${0%/bin/*} _login='' _options='' _count=0 _isValue=''
shift
# See name_shell_for_editor in session.sh.
case $0 in */bin/job-*) SHELL=$_hooks/bin/${0##*/job-} ;; esac
if [ "$1" = --in-place-of ]; then _real=$2 && shift 2; fi
export PROMPT_COMMAND="${PROMPT_COMMAND-$HPC_WORKBENCH_PROMPT}"
_run() {
  # Our own bash has replaced the options that a script exported.
  # shellcheck disable=SC2046
  case $(export -p) in
  *' SHELLOPTS='* | *' BASHOPTS='*) exec env $(tr '\0' '\n' <"/proc/$$/environ" | grep -E '^(SHELL|BASH)OPTS=') "$_real" "$@" ;;
  *) exec "$_real" "$@" ;;
  esac
}
# tmux asks for one by a dash before the name, which no script is told.
if [ $# = 0 ] && grep -qs ^tmux "/proc/$PPID/comm"; then _login=1; fi
# These have one file for all shells, and users set their PATH in it, so it need be no login.
case ${_real##*/}:$#:$1 in
fish:*) _run ${_login:+-l} -C "source $_hooks/restore.fish" "$@" ;;
*csh:1:-l) _login=1 && shift ;;
esac
case ${_real##*/}:$#:$1 in
*csh:0: | *csh:1:-i | *csh:*:-c)
  export HPC_WORKBENCH_HOME="$HOME" HOME="$_hooks" HPC_WORKBENCH_LOGIN="$_login" HPC_WORKBENCH_PATH="$PATH"
  _run "$@"
  ;;
*csh:*) _run "$@" ;;
esac
# The editor asks with a variable, and its file would read the profiles.
if [ "$VSCODE_SHELL_LOGIN" ] && [ "$1" = --init-file ]; then
  export HPC_WORKBENCH_INIT="$2"
  unset VSCODE_SHELL_LOGIN VSCODE_INJECTION
  _login=1 && shift 2
fi
# The user's files may replace PROMPT_COMMAND, so ours runs after them.
case ${_real##*/}:$_login:$#:$1 in
bash::0: | bash::1:-i) _run --rcfile "$_hooks/rc.bash" "$@" ;;
bash::2:--init-file) export HPC_WORKBENCH_INIT="$2" && _run --rcfile "$_hooks/rc.bash" ;;
esac
for _word; do
  case $_isValue$_word in
  -l | --login) _login=1 _word='' ;;
  --?*) _login='' && break ;;
  -*l*) _login=1 _word=${_word%%l*}${_word#*l} ;;
  [-+][!-]*) ;;
  *) break ;;
  esac
  case $_word in [-+]*[oO]) _isValue=+: ;; *) _isValue='' ;; esac
  _options="$_options $_word" _count=$((_count + 1))
done
[ "$_login" ] || _run "$@"

shift "$_count"
# shellcheck disable=SC2086
set -- $_options "$@"
# shellcheck disable=SC2016
case ${_real##*/}:$1 in
bash:*)
  export HPC_WORKBENCH_ENV="$BASH_ENV" BASH_ENV="$_hooks/login.bash"
  _run --rcfile "$BASH_ENV" "$@"
  ;;
zsh:*)
  export HPC_WORKBENCH_ENV="$ZDOTDIR" ZDOTDIR="$_hooks"
  _run -l "$@"
  ;;
sh:-c | dash:-c) _command=$2 && shift 2 ;;
*) _command='exec "$0" "$@"' && set -- "$_real" "$@" ;;
esac
# sh has no hook.
export HPC_WORKBENCH_PATH="$PATH"
_run -lc "PATH=\$HPC_WORKBENCH_PATH:\$PATH; $_command" "$@"
