# shellcheck shell=bash source-path=SCRIPTDIR
# What path.sh and standIn.sh name.

stand_in() {
  source ./standIn.sh
}

# Usage: write_stand_ins FOLDER, for the shells that a session has.
write_stand_ins() (
  # shellcheck source=/dev/null
  source "$HPC_STATE/environment.sh"
  # Dash would drop exported functions, such as module. With -p, bash reads no BASH_ENV.
  # shellcheck disable=SC2016
  "${HPC_JOIN[@]}" /bin/sh -c '[ -x /bin/bash ] && echo "/bin/bash -p" || echo /bin/sh
    IFS=:; for folder in $PATH; do
      for name in bash sh dash zsh fish tcsh csh; do [ ! -x "$folder/$name" ] || echo "$folder/$name"; done
    done' | {
    read -r interpreter
    while read -r real; do
      [[ $real == /* && ! -e $1/${real##*/} ]] || continue
      printf '#!%s\n%s\nstand_in %q "$@"\n' "$interpreter" "$(declare -f stand_in)" "$real" >"$1/${real##*/}"
      chmod +x "$1/${real##*/}"
      [[ $real != *csh ]] || ln -s "${real##*/}" "$1/job-${real##*/}"
    done
  }
)

write_path_hooks() {
  mkdir -m 700 "$1" "$1/bin" && write_stand_ins "$1/bin" || return
  # With an environment, a plain terminal gets its PATH back too, as after conda's lines in .bashrc.
  [[ ! $HPC_RUNTIME$HPC_CONDA$HPC_VENV$HPC_UV$HPC_GUEST${HPC_MODULES[*]} ]] || : >"$1/has-environment"
  write_bash_hooks "$1" && write_zsh_hooks "$1" && write_fish_hooks "$1" && write_csh_hook "$1"
}

write_bash_hooks() {
  # zsh reads this one too.
  cat >"$1/restore" <<'END'
# The PATH that this shell was started with has the job's, after whatever the user has activated.
while IFS= read -r -d '' _hpc; do
  if [[ $_hpc == PATH=* && PATH=$PATH: != "$_hpc":* ]]; then export "$_hpc:$PATH"; fi
  # Or a package would be installed in another environment than the one that runs.
  case $_hpc in CONDA_PREFIX=* | CONDA_DEFAULT_ENV=* | VIRTUAL_ENV=*) export "$_hpc" ;; esac
done 2>/dev/null <"/proc/$$/environ"
unset _hpc
END

  # These two are for a bash that is named by its path, as in `#!/bin/bash -l` or a terminal profile.
  cat >"$1/prompt.bash" <<'END'
_hpc_had() { tr '\0' '\n' <"/proc/$$/$1" | grep -qxE -e "$2"; }
if shopt -q login_shell || _hpc_had environ VSCODE_SHELL_LOGIN=1; then
  . "${BASH_SOURCE%/*}/restore"
elif [[ -e ${BASH_SOURCE%/*}/has-environment ]]; then
  # A start-up file that is neither the user's nor the editor's is there to activate something else.
  if _hpc_had environ VSCODE_INJECTION=1 || ! _hpc_had cmdline '--(rc|init-)file' ||
    { _hpc_had cmdline '.*/hooks/rc\.bash' && ! _hpc_had environ 'HPC_WORKBENCH_INIT=.*'; }; then
    . "${BASH_SOURCE%/*}/restore"
  fi
fi
unset -f _hpc_had
# Later prompts only pass the last command's status on.
_hpc_status() { return; }
_hpc_prompt=_hpc_status
# What this shell has added may name functions that the next one lacks.
export -n PROMPT_COMMAND
. "${BASH_SOURCE%/*}/exec.bash"
# So a shell that is typed by its path gets the stand-in.
for _hpc in {/usr,}/bin/{bash,sh,zsh,tcsh,csh}; do
  [[ -x $_hpc && -x $HPC_WORKBENCH_HOOKS/bin/${_hpc##*/} && ! -o posix ]] || continue
  eval "$_hpc() { $HPC_WORKBENCH_HOOKS/bin/${_hpc##*/} --in-place-of $_hpc \"\$@\"; }"
done
unset _hpc _hpc_first
END

  # No function can stand in for exec, whose redirections would end with it. So an alias looks up the
  # rest of its command, and puts the stand-in before a shell's path.
  cat >"$1/exec.bash" <<'END'
declare -A _hpc_via=([0]=)
for _hpc in {/usr,}/bin/{bash,sh,zsh,tcsh,csh}{,' -l',' --login',' -i'}; do
  _hpc_name=${_hpc##*/} _hpc_name=$HPC_WORKBENCH_HOOKS/bin/${_hpc_name% *}
  if [[ -x $_hpc_name ]]; then _hpc_via["0 $_hpc"]="$_hpc_name --in-place-of"; fi
done
unset _hpc _hpc_name
alias exec >/dev/null 2>&1 ||
  alias exec='PATH=${_hpc_first-}$PATH PROMPT_COMMAND=${HPC_WORKBENCH_PROMPT-} exec ${_hpc_via+${_hpc_via[0${BASH_COMMAND##*\}}]-}}'
END

  cat >"$1/rc.bash" <<'END'
_hpc_file=${HPC_WORKBENCH_INIT:-~/.bashrc}
unset HPC_WORKBENCH_INIT
if [[ -e ${BASH_SOURCE%/*}/has-environment ]]; then _hpc_first=$PATH:; fi
. "${BASH_SOURCE%/*}/exec.bash"
if [ -r "$_hpc_file" ]; then . "$_hpc_file"; fi
unset _hpc_file
. "${BASH_SOURCE%/*}/prompt.bash"
END

  cat >"$1/script.bash" <<'END'
if [ -r "${HPC_WORKBENCH_BASH_ENV-}" ]; then . "$HPC_WORKBENCH_BASH_ENV"; fi
if shopt -q login_shell; then . "${BASH_SOURCE%/*}/restore"; fi
END

  cat >"$1/login.bash" <<'END'
BASH_ENV=$HPC_WORKBENCH_ENV
unset HPC_WORKBENCH_ENV
# For a profile that ends in another shell.
if [[ $- == *i* ]]; then _hpc_first=$PATH: && . "${BASH_SOURCE%/*}/exec.bash"; fi
if [ -r /etc/profile ]; then . /etc/profile; fi
if [ -r ~/.bash_profile ]; then . ~/.bash_profile
elif [ -r ~/.bash_login ]; then . ~/.bash_login
elif [ -r ~/.profile ]; then . ~/.profile; fi
if [[ $- != *i* && -r ${BASH_ENV-} ]]; then . "$BASH_ENV"; fi
. "${BASH_SOURCE%/*}/restore"
if [ "${HPC_WORKBENCH_INIT-}" ]; then . "$HPC_WORKBENCH_INIT"; unset HPC_WORKBENCH_INIT; fi
if [[ $- == *i* ]]; then . "${BASH_SOURCE%/*}/prompt.bash"; fi
END
}

write_zsh_hooks() {
  local name
  # For whatever takes ZDOTDIR for the user's folder, such as an installer.
  for name in .zprofile .zshrc .zlogin .zlogout; do ln -s "${ZDOTDIR:-$HOME}/$name" "$1/$name"; done

  cat >"$1/.zshenv" <<'END'
# Before the first command that is in no start-up file.
trap '[[ $ZSH_EVAL_CONTEXT == file* ]] || { . '$ZDOTDIR'/started.zsh; trap - DEBUG; }' DEBUG
# The editor's own files need it set.
ZDOTDIR=${HPC_WORKBENCH_ENV:-${HPC_WORKBENCH_ZDOTDIR:-$HOME}}
unset HPC_WORKBENCH_ENV
if [[ -r $ZDOTDIR/.zshenv ]]; then . "$ZDOTDIR/.zshenv"; fi
END

  cat >"$1/started.zsh" <<'END'
if [[ -o login || (-o interactive && -e $HPC_WORKBENCH_HOOKS/has-environment) ]]; then
  . "$HPC_WORKBENCH_HOOKS/restore"
fi
if [[ -o interactive ]]; then
  for _hpc in {/usr,}/bin/{bash,sh,zsh,tcsh,csh}; do
    [[ -x $_hpc && -x $HPC_WORKBENCH_HOOKS/bin/${_hpc##*/} ]] || continue
    eval "$_hpc() { $HPC_WORKBENCH_HOOKS/bin/${_hpc##*/} --in-place-of $_hpc \"\$@\"; }"
  done
  unset _hpc
fi
# The next zsh needs the hook too. At a prompt, a folder of the user's own may still be in use.
if [[ ${ZDOTDIR:-$HOME} == "$HOME" ]]; then
  export ZDOTDIR=$HPC_WORKBENCH_HOOKS
elif [[ ! -o interactive && $ZDOTDIR != "$HPC_WORKBENCH_HOOKS" ]]; then
  export HPC_WORKBENCH_ZDOTDIR=$ZDOTDIR
  export ZDOTDIR=$HPC_WORKBENCH_HOOKS
fi
END
}

write_fish_hooks() {
  cat >"$1/restore.fish" <<'END'
set -l first (string split0 </proc/$fish_pid/environ | string replace -f -r '^PATH=' '' | string split :)
test "$PATH" = (string join : $first); or set -gx PATH $first $PATH
END

  mkdir -p "$1/fish/vendor_conf.d"
  cat >"$1/fish/vendor_conf.d/hpc-workbench.fish" <<'END'
# Only an option runs something after config.fish, so a fish that lacks ours starts again with it.
set -l hook "source $HPC_WORKBENCH_HOOKS/restore.fish"
set -l words (string split0 </proc/$fish_pid/cmdline)
set -e words[1]
if status is-login; or status is-interactive; and not contains -- $hook $words
  status is-login; and set -p words -l
  eval $hook
  set -l fish (readlink /proc/$fish_pid/exe)
  exec $fish -C $hook $words
end
END
}

# It has no hook but its home folder. So the system's file has run with ours, and runs again.
write_csh_hook() {
  cat >"$1/.cshrc" <<'END'
setenv HOME "$HPC_WORKBENCH_HOME"
set home = "$HOME" _hpc_path = "$HPC_WORKBENCH_PATH"
if ("$HPC_WORKBENCH_LOGIN" == 1) set loginsh
unsetenv HPC_WORKBENCH_HOME
unsetenv HPC_WORKBENCH_PATH
unsetenv HPC_WORKBENCH_LOGIN
setenv PATH "$_hpc_path"
if (-r /etc/csh.cshrc) source /etc/csh.cshrc
if ($?loginsh && -r /etc/csh.login) source /etc/csh.login
if ($?tcsh && -r ~/.tcshrc) then
  source ~/.tcshrc
else if (-r ~/.cshrc) then
  source ~/.cshrc
endif
if ($?loginsh && -r ~/.login) source ~/.login
if ("$PATH" != "$_hpc_path") setenv PATH "${_hpc_path}:$PATH"
# As a login shell, it would go on to read .login once more.
unset _hpc_path loginsh
END
}
