#!/bin/bash
# Runs requests side by side. Reads descriptor 23, answers on 24, and writes no file.
#
# In, as fields that each end in NUL: first MARK, then
#   run ID PRELUDE COUNT ARG... LENGTH, and unless that is 0: a spare byte, that much input, a NUL
#   raw and zip, which are the same for output that should come back unencoded or compressed
#   stop PID
# Out, as lines that each start with MARK:
#   ready [GAP], then: ID pid PID | ID out BASE64, or err or zip | ID raw out, or zip | ID exit STATUS
#   and an empty one every 10 s, by which the client knows that the link is alive
# All else is the output of the last raw request to start. A line may come in the middle of it.
# shellcheck disable=SC2317 # _hpc_start calls functions by name.

exec 3<&23 4>&24 23<&- 24>&- || exit
_hpc_gap=$HPC_WORKBENCH_GAP
unset HPC_WORKBENCH_{SERVER,GAP} TMOUT
cd || cd /

# We count bytes, while commands and the jobs that they submit get the user's own locale.
if [[ ${LC_ALL+set} ]]; then _hpc_locale=$LC_ALL; fi
LC_ALL=C

# Short writes to a pipe are atomic, so the lines of parallel requests never mix. A socket gets one.
if [[ -p /dev/fd/4 ]]; then exec >&4 4>&-; else exec > >(exec cat >&4) 4>&-; fi

# Our names have a prefix, since assigning to a variable that the user exports would change it.
_hpc_field() { IFS= read -r -d '' -u 3 "$1"; }

_hpc_say() { printf '%s%s\n' "$_hpc_mark" "$*"; }

_hpc_frame() {
  base64 -w 0 | while read -r -N 960 _hpc_chunk || [[ $_hpc_chunk ]]; do
    _hpc_say "$_hpc_id" "$1" "$_hpc_chunk"
  done >&5
}

# Most commands print no error, and so are spared the encoder's process.
_hpc_frame_errors() {
  # A script that is stopped prints "Terminated", and with no reader would die before it cleans up.
  trap '' TERM
  if IFS= read -r -N 1 _hpc_word; then { printf %s "$_hpc_word" && cat; } | _hpc_frame err; fi
}

# Raw requests take turns. The turn is a lock on the idle pipe of descriptor 8, which every process
# of the request inherits: one that is stopped can't print into the next turn as it dies.
# Whoever has it may hang, so a request that doesn't get it in time is encoded after all.
_hpc_take_turn() {
  exec 9</dev/fd/8 && LC_ALL=C flock -w "$2" 9 2>/dev/null && _hpc_say "$_hpc_id raw $1"
}

# Compressed output is short, so it takes the turn only if that is free.
_hpc_zip() {
  if _hpc_take_turn zip 0; then
    "$_hpc_gzip" -1
  else
    "$_hpc_gzip" -1 | _hpc_frame zip
  fi
}

# The client learns only here what to stop: bash puts a signal off while it forks, and the child
# would never get it.
_hpc_become() {
  _hpc_say "$_hpc_id pid $_hpc_group" >&5
  if [[ ${_hpc_locale+set} ]]; then LC_ALL=$_hpc_locale; else unset LC_ALL; fi 2>/dev/null
  eval "$_hpc_prelude"
  exec -- "$@" <&7 2>&1 >&6 5>&- 6>&- 7<&- 8>&-
}

_hpc_execute() {
  { _hpc_become "$@" | _hpc_frame_errors; } 6>&1
  return "${PIPESTATUS[0]}"
}

_hpc_run() {
  set +m
  shopt -s lastpipe
  exec 3<&- 5>&1
  _hpc_group=$BASHPID
  if [[ $_hpc_verb == raw ]] && _hpc_take_turn out 0.5; then
    _hpc_execute "$@"
  elif [[ $_hpc_verb == zip && $_hpc_gzip ]]; then
    _hpc_execute "$@" | GZIP='' _hpc_zip
  else
    _hpc_execute "$@" | _hpc_frame out
  fi
  _hpc_say "$_hpc_id exit ${PIPESTATUS[0]}"
}

# Opens the request's input on descriptor 7. Fails on one that was cut short, which so never runs.
_hpc_read_request() {
  _hpc_argv=()
  _hpc_field _hpc_id && _hpc_field _hpc_prelude && _hpc_field _hpc_count || return
  while ((_hpc_count-- > 0)); do
    _hpc_field _hpc_word || return
    _hpc_argv+=("$_hpc_word")
  done
  _hpc_field _hpc_count || return
  exec 7</dev/null
  ((_hpc_count > 0)) || return 0
  # dd holds the whole input in memory, so a command that is slow to read it holds up no other.
  # It writes nothing until it has it all, so the spare byte says when we may read on.
  exec 7< <(
    export GLIBC_TUNABLES=glibc.malloc.hugetlb=1 # Huge pages nearly halve its work.
    exec dd bs=$((_hpc_count + 1)) count=1 iflag=fullblock <&3 2>/dev/null
  )
  read -r -N 1 -u 7 _hpc_word && _hpc_field _hpc_word
}

_hpc_beat() {
  set +m
  exec 3<&- 2>/dev/null
  while sleep 10; do _hpc_say; done
}

# Job control gives it a process group, to be stopped whole. Left on, it would report each end.
_hpc_start() {
  set -m
  ("$@") & # With no parentheses it would keep our signal handlers, which can lose a stop.
  set +m
  unset "_hpc_stopped[$!]"
}

# Stops the running requests whose process id matches a pattern. A second signal would cut short
# what one does to clean up.
_hpc_stop() {
  for _hpc_pid in $(jobs -pr); do
    # shellcheck disable=SC2053
    [[ $_hpc_pid == $1 && ! ${_hpc_stopped[_hpc_pid]} ]] || continue
    _hpc_stopped[_hpc_pid]=1
    kill -- "-$_hpc_pid" 2>/dev/null
  done
}

_hpc_gzip=$(type -P gzip)
_hpc_id='' _hpc_prelude='' _hpc_verb='' _hpc_word='' _hpc_mark='' _hpc_stopped=()
_hpc_field _hpc_mark || exit
exec 8<> <(:)
# With the client gone, a word about a finished job would end us before the others are stopped.
trap : PIPE
# A request that is stopped just as it is forked still has this trap.
trap '((BASHPID != $$)) || _hpc_stop "*"' EXIT
_hpc_say "ready${_hpc_gap:+ $_hpc_gap}"
_hpc_start _hpc_beat

while _hpc_field _hpc_verb; do
  if [[ $_hpc_verb == stop ]]; then
    _hpc_field _hpc_word && _hpc_stop "$_hpc_word"
  elif _hpc_read_request; then
    _hpc_start _hpc_run "${_hpc_argv[@]}"
    exec 7<&-
  fi
  jobs >/dev/null # Lets bash forget the finished ones.
done
