#!/bin/bash
# Starts the request server, which comes next on stdin, in the state that the user's login reaches
# in a terminal: that is what puts Slurm on PATH, and what their jobs inherit.
#
# The login runs on a pseudo-terminal where nothing is ever typed, since we can't know who would
# read it. A state is a list: the umask, the limits, and then each variable.
# shellcheck disable=SC2016,SC2089,SC2090,SC2317 # Some of this is for other shells to run.

[[ $HPC_WORKBENCH_SERVER ]] || IFS= read -r -d '' HPC_WORKBENCH_SERVER || exit
exec 23<&0 24>&1 </dev/null >&2

readonly _hpc_terminal_seconds=15 _hpc_plain_seconds=30
readonly _hpc_report="exec $BASH --norc -p -c 'eval \"\$HPC_WORKBENCH_REPORT\"'"
# With these, a profile reaches no session of a multiplexer, and Slurm refuses it an allocation.
_hpc_fences=({TMUX_TMPDIR,SCREENDIR,ZELLIJ_SOCKET_DIR,{SALLOC,SBATCH,SLURM}_RESERVATION}'=/dev/null')
_hpc_terminal=(TERM=xterm-256color SSH_TTY=/dev/tty)
_hpc_pane=({TMUX,STY,ZELLIJ}'=/dev/null')
_hpc_dash=ENV=/proc/$$/fd/29

_hpc_status() {
  local name value
  while read -r name value _; do [[ $name == "$2:" ]] && echo "$value" && return; done <"/proc/$1/status"
  return 1
}

# Prints the state of a process, with a NUL after each entry and an empty one last.
_hpc_describe() {
  printf '%s\0' "$(_hpc_status "$1" Umask || umask)" "$(<"/proc/$1/limits")"
  command -p cat "/proc/$1/environ" && printf '\0'
}

_hpc_read_state() {
  local entry
  _hpc_state=()
  while IFS= read -r -d '' -t 20 entry; do
    [[ $entry ]] || return 0
    [[ $entry == HPC_WORKBENCH_* ]] || _hpc_state+=("$entry")
  done
  return 1
}

# Becomes a command, in the state that was read. Only env can pass on exported functions, while the
# other values stay off its command line, which every user can see.
_hpc_become() {
  local _hpc_entry _hpc_odd=() _hpc_soft _hpc_hard
  umask "${_hpc_state[0]}"
  # Each limit's letter and unit, in the kernel's order.
  for _hpc_entry in '' t1 {f,d,s,c,m}1024 u1 n1 {l,v}1024 {x,i,q,e,r}1; do
    read -r -N 26 _ && read -r _hpc_soft _hpc_hard _
    [[ $_hpc_entry ]] || continue
    [[ $_hpc_soft == unlimited ]] || ((_hpc_soft /= ${_hpc_entry:1}))
    [[ $_hpc_hard == unlimited ]] || ((_hpc_hard /= ${_hpc_entry:1}))
    ulimit "-S${_hpc_entry::1}" "$_hpc_soft"
    ulimit "-H${_hpc_entry::1}" "$_hpc_hard"
  done < <(echo "${_hpc_state[1]}") 2>/dev/null
  for _hpc_entry in $(compgen -e); do export -n "${_hpc_entry?}"; done
  for _hpc_entry in "${_hpc_state[@]:2}"; do
    declare -gx -- "$_hpc_entry" 2>/dev/null || _hpc_odd+=("$_hpc_entry")
  done
  exec /usr/bin/env -- "${_hpc_odd[@]}" "$@"
}

# Sets _hpc_login to a command line on which the shell $1, with the options that follow (-l
# last), reads its files as in a terminal, runs its prompt's hooks, as direnv needs, and reports.
# Files must not see our command in BASH_EXECUTION_STRING or zsh's like, nor hooks save the history.
_hpc_plan() {
  local files='. /etc/bash.bashrc; . ~/.bashrc' hooks
  case ${1##*/} in
    bash*)
      hooks='(HISTFILE=) && HISTFILE=/dev/null eval "$(printf "%s\n" "${PROMPT_COMMAND[@]-}")" || :'
      [[ $* != *' -l' ]] || files='. /etc/profile
        if [[ -e ~/.bash_profile ]]; then . ~/.bash_profile; elif [[ -e ~/.bash_login ]]; then . ~/.bash_login; else . ~/.profile; fi'
      if [[ $* == *--noprofile*' -l' || ($* == *--norc* && $* != *' -l') ]]; then files=:; fi
      _hpc_login=("$1" --noprofile --norc "${@:2}" -i -c "unset BASH_EXECUTION_STRING; { $files; } || :
        $hooks; $_hpc_report" -bash)
      ;;
    zsh*)
      hooks='() { local HISTFILE=/dev/null _hpc_hook; for _hpc_hook in precmd ${precmd_functions[@]-}; do typeset -f $_hpc_hook && $_hpc_hook; done; } || :'
      _hpc_login=("$BASH" --norc -p -c 'exec "$@" /dev/fd/27 27< <(echo "$0")' "$hooks; $_hpc_report" "$@" -i)
      ;;
    # Fish's own hook would fill the home folder with completions.
    fish*) _hpc_login=("$@" -i -c "functions -e __fish_on_interactive; emit fish_prompt; $_hpc_report") ;;
    *csh)
      # It takes no command with -l, and with one it sets no prompt, which its files test for.
      files=(/etc/csh.cshrc /etc/csh.login ~/.tcshrc ~/.login)
      [[ -e ~/.tcshrc ]] || files[2]=~/.cshrc
      if [[ $* == *' -l' ]]; then hooks='set loginsh;'; else unset 'files[1]' 'files[3]'; fi
      [[ " $* " != *' -f '* ]] || files=()
      for _hpc_file in "${files[@]}"; do [[ ! -e $_hpc_file ]] || hooks+="source '$_hpc_file'"$'\n'; done
      _hpc_login=("$1" -f -c "set prompt='> '; $hooks"$'\neval "`alias precmd`"\n'"$_hpc_report")
      ;;
    *) _hpc_login=("$@" -i -c "$_hpc_report") ;;
  esac
}

# The first process of a session, which gets the command line and its state on 26.
_hpc_stage() {
  echo "$$ $(tty)" >&25
  { _hpc_read_state && _hpc_login=("${_hpc_state[@]}") && _hpc_read_state; } <&26 || exit
  exec 26<&-
  if [[ -t 0 ]]; then
    # A question then reads the end of its input. Under this name, tmux refuses a terminal.
    stty -icanon min 0 time 0 rows 24 cols 80
    exec <>/dev/tty >&0 2>&0
  else
    # No multiplexer takes a pipe. The empty lines are for questions, and the last for another shell.
    exec < <(printf '\n\n\n\n\n\n\n\n%s\n' "$_hpc_report")
  fi
  _hpc_become "HPC_WORKBENCH_REPORT=$HPC_WORKBENCH_REPORT" "${_hpc_login[@]}"
}

# After newgrp, only a process of that group can see the shell's state, and jobs need the group too.
# So this script, which its caller has in _hpc, starts again there and goes on with that session.
_hpc_join_group() {
  local entry
  entry=$(getent group "$1") || return
  export HPC_WORKBENCH_SERVER HPC_WORKBENCH_HEIR=$2 HPC_WORKBENCH_LOGIN=${_hpc?}
  exec sg "${entry%%:*}" -c "exec $BASH --norc -p -c 'eval \"\$HPC_WORKBENCH_LOGIN\"'" <&23 >&24
}

_hpc_foreground() {
  local stat pid
  read -r stat <"/proc/$1/stat" && read -r _ _ _ _ _ pid _ < <(echo "${stat##*) }") && echo "$pid"
}

_hpc_awaits_key() {
  [[ $(LC_ALL=C stty -a -F "$1") == *'min = 1;'*-icanon* ]]
}

# Whether the login has become another shell, as after "exec zsh", which now shows its prompt. If
# so, takes the state that it started in, and plans to start it again with our command.
_hpc_find_heir() {
  local pid group shell word words=()
  pid=$(_hpc_foreground "$1") || return
  while IFS= read -r -d '' word; do words+=("$word"); done <"/proc/$pid/cmdline"
  [[ ${words[0]} && " ${words[*]:1}" =~ ^(\ (-[abd-z]+|--[a-z-]+)?)+$ ]] || return
  # A line editor waits for one key at a time.
  _hpc_awaits_key "$2" || return
  group=$(_hpc_status "$pid" Gid) || return
  [[ $group == "$(_hpc_status $$ Gid)" || $HPC_WORKBENCH_HEIR ]] || _hpc_join_group "$group" "$*"
  shell=$(readlink "/proc/$pid/exe")
  [[ ${shell##*/} =~ ^(bash|zsh|fish|ksh|t?csh) && $shell -ef /proc/$pid/exe ]] || return
  _hpc_read_state < <(_hpc_describe "$pid") || return
  # tcsh blanks its -l.
  if [[ ${words[0]} == -* || ${words[*]} =~ \ (-[a-z]*l|--login|$) ]]; then words+=(-l); fi
  if [[ ${words[0]} =~ (^-?|/)sh$ ]]; then
    # Under this name, bash reads the files of sh.
    _hpc_login=("$BASH" --norc -p -c 'exec -a sh "$0" "$@"' "$shell" "${words[@]:1}" -i -c "$_hpc_report")
  else
    _hpc_plan "$shell" "${words[@]:1}"
  fi
}

# A question that waits for one key has told the terminal to wait. If the bash or zsh that we started
# asks it, we undo that, and a pause has it read again: the end of its input, as other questions do.
_hpc_pass_question() {
  [[ $(_hpc_foreground "$1") == "$1" ]] && _hpc_awaits_key "$2" || return
  [[ $(tr '\0' ' ' <"/proc/$1/cmdline") =~ ^[^\ ]*(bash.*HPC_WORKBENCH_REPORT|zsh.*/dev/fd/27) ]] || return
  stty -F "$2" min 0 time 0 && kill -STOP "$1" && kill -CONT "$1"
}

# script never collects a shell that ends just after a pause, as the two signals arrive as one.
_hpc_has_ended() {
  ! kill -0 "$1" || [[ $(_hpc_status "$1" State) == Z ]]
}

# A hangup would have a shell save its history.
_hpc_end_session() {
  local file
  grep -lsE "^[0-9]+ \(.*\) . [0-9]+ [0-9]+ $1 " /proc/[0-9]*/stat |
    while read -r file; do kill -KILL "${file//[^0-9]/}"; done
}

# Waits a moment on the idle pipe 28. A read with a time limit on 25 could lose what it has read.
_hpc_has_news() {
  read -r -t 0.02 -u 28
  read -r -t 0 -u 25
}

# Runs _hpc_login in _hpc_state, on a terminal or plain, and sets _hpc_outcome: reported or heir,
# each with a new state, or else ended, timeout or no-terminal.
_hpc_run() {
  local stage="exec $BASH --norc -p -c 'eval \"\$HPC_WORKBENCH_STAGE\"'" start session terminal launched rounds=0
  local seconds=$_hpc_plain_seconds launcher=(setsid /bin/sh -c "$stage")
  if [[ $1 == terminal ]]; then seconds=$_hpc_terminal_seconds launcher=(script -qc "$stage" /dev/null); fi
  # For the report. An interactive login bash closes the descriptors below 20.
  exec 25<> <(:) 28<> <(:)
  # csh closes the descriptors that it inherits. At the end of its input, script would type Ctrl+D.
  HPC_WORKBENCH_REPORT="$(declare -f _hpc_{status,describe}); [[ -p /dev/fd/25 ]] || exec 25>/proc/$$/fd/25
    _hpc_describe \$\$ >&25" \
    HPC_WORKBENCH_STAGE="$(declare -f _hpc_{read_state,become,stage}; declare -p _hpc_report); _hpc_stage" \
    SHELL=/bin/sh timeout -k 1 $((seconds + 2)) "${launcher[@]}" <&28 &>/dev/null 23<&- 24>&- 28<&- \
    26< <(printf '%s\0' "${_hpc_login[@]}" '' "${_hpc_state[@]}" '') &
  disown
  _hpc_outcome=no-terminal start=$SECONDS launched=$!
  until _hpc_has_news; do kill -0 "$launched" || _hpc_has_news || return; done
  read -r -u 25 session terminal
  _hpc_outcome=''
  until [[ $_hpc_outcome ]]; do
    if _hpc_has_news; then
      if _hpc_read_state <&25; then _hpc_outcome=reported; else _hpc_outcome=ended; fi
    elif _hpc_has_ended "$session"; then
      _hpc_has_news || _hpc_outcome=ended
    elif [[ $1 == terminal ]] && _hpc_find_heir "$session" "$terminal"; then
      _hpc_outcome=heir
    elif ((SECONDS - start >= seconds)); then
      _hpc_outcome=timeout
    elif [[ $1 == terminal ]] && ((++rounds % 10 == 0)); then
      _hpc_pass_question "$session" "$terminal"
    fi
    # script stops when it sees its shell pause.
    kill -CONT -- "-$launched"
  done
  _hpc_end_session "$session"
} 2>/dev/null

# Whether the state has Slurm. A shell that the login becomes may lack it, where a plainer has it.
_hpc_has_slurm() {
  local entry
  for entry in "${_hpc_state[@]}"; do
    [[ $entry == PATH=* && -x $(PATH=${entry#*=} type -P sbatch) ]] && return
  done
  return 1
}

# Logs in on a terminal, with these variables too.
_hpc_try_terminal() {
  _hpc_state=("${_hpc_first[@]}" "${_hpc_fences[@]}" "${_hpc_terminal[@]}" "$@")
  _hpc_plan "$_hpc_shell" -l
  if [[ ${_hpc_session[0]} ]]; then
    if _hpc_find_heir "${_hpc_session[@]}"; then _hpc_outcome=heir; else _hpc_outcome=ended; fi
    _hpc_end_session "${_hpc_session[0]}"
    _hpc_session=()
  else
    _hpc_run terminal
  fi
  if [[ $_hpc_outcome == heir ]]; then
    _hpc_run terminal
    [[ $_hpc_outcome != reported ]] || _hpc_has_slurm || _hpc_outcome=no-slurm
  fi
  [[ $_hpc_outcome == reported ]]
}

# Dash has no line editor, so it ends at its first prompt. Just before, it reads the file in ENV.
# So does ksh, but in the place of the user's own file.
_hpc_try_dash() {
  [[ ! $ENV ]] || return
  exec 29< <(echo "[ -z \"\${KSH_VERSION-}\" ] || exit; $_hpc_report")
  _hpc_try_terminal "$_hpc_dash" || return
  _hpc_has_slurm || { _hpc_outcome=no-slurm && false; }
}

# A login that becomes tmux or its like has ended. It would go on in a pane, so we try as one.
_hpc_follow() {
  _hpc_try_terminal && return
  [[ $_hpc_outcome == ended ]] && _hpc_try_terminal "${_hpc_pane[@]}" && return
  [[ $_hpc_outcome == ended ]] && _hpc_try_dash
}

_hpc_try_plain() {
  _hpc_state=("${_hpc_first[@]}" "${_hpc_fences[@]}" "${_hpc_pane[@]}")
  _hpc_login=("$@")
  _hpc_run plain
  [[ $_hpc_outcome == reported ]]
}

read -r -a _hpc_session < <(echo "$HPC_WORKBENCH_HEIR")
_hpc_read_state < <(_hpc_describe $$)
_hpc_first=("${_hpc_state[@]}" SHLVL=0) _hpc_shell=$SHELL _hpc_gap=''
[[ ${SHELL##*/} =~ ^(bash|zsh|fish|m?ksh|t?csh|dash|sh) ]] || _hpc_shell=$BASH _hpc_gap=unknown-shell

if ! _hpc_follow; then
  _hpc_gap=$_hpc_outcome
  _hpc_plan "$_hpc_shell" -l
  if ! { _hpc_try_plain "${_hpc_login[@]}" && _hpc_has_slurm; }; then
    [[ $_hpc_outcome != timeout ]] && _hpc_try_plain "$_hpc_shell" -l || _hpc_state=("${_hpc_first[@]}")
  fi
fi
exec 25<&- 28<&- 29<&-

# Our own variables go back to what they were.
printf -v _hpc_ours '<%s>' "${_hpc_fences[@]}" "${_hpc_terminal[@]}" "${_hpc_pane[@]}" "$_hpc_dash"
for _hpc_index in "${!_hpc_state[@]}"; do
  _hpc_entry=${_hpc_state[_hpc_index]}
  [[ $_hpc_ours == *"<$_hpc_entry>"* ]] || continue
  _hpc_entry=${_hpc_entry%%=*}
  unset '_hpc_state[_hpc_index]'
  [[ " ${_hpc_first[*]}" != *" $_hpc_entry="* ]] || _hpc_state+=("$_hpc_entry=${!_hpc_entry}")
done
_hpc_state+=("HPC_WORKBENCH_SERVER=$HPC_WORKBENCH_SERVER" "HPC_WORKBENCH_GAP=$_hpc_gap")
# The last word tells an administrator what this process is. As our child, it gets no signal from
# a closing channel while it stops its requests.
(_hpc_become bash --norc -p -c 'eval "$HPC_WORKBENCH_SERVER"' hpc-workbench)
exit
