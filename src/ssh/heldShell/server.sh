#!/bin/bash
# Runs requests side by side. Reads descriptor 23, answers on 24, and writes no file.
#
# In, as fields that each end in NUL:
#   run ID COUNT ARG... LENGTH, then LENGTH bytes of standard input in base64
#   stop PID
# Out, as lines:
#   hpc-workbench ready, then: ID pid PID | ID out BASE64 | ID err BASE64 | ID exit STATUS
#   and an empty line every 10 s, by which the client knows that the link is alive

exec 3<&23 4>&24 23<&- 24>&- || exit
unset HPC_WORKBENCH_SERVER TMOUT
cd || cd /

# We count bytes, while commands and the jobs that they submit get the user's own locale.
if [[ ${LC_ALL+set} ]]; then _hpc_locale=("LC_ALL=$LC_ALL"); else _hpc_locale=(-u LC_ALL); fi
LC_ALL=C

# Short writes to a pipe are atomic, so the lines of parallel requests never mix.
exec > >(exec cat >&4) 4>&-

# Our names have a prefix, since assigning to a variable that the user exports would change it.
_hpc_field() { IFS= read -r -d '' -u 3 "$1"; }

_hpc_frame() {
  base64 -w 0 | while read -r -N 960 _hpc_chunk || [[ $_hpc_chunk ]]; do
    printf '%s %s %s\n' "$_hpc_id" "$1" "$_hpc_chunk"
  done >&5
}

_hpc_run() {
  set +m
  exec 3<&- 5>&1
  {
    printf %s "$_hpc_input" | base64 -d | env "${_hpc_locale[@]}" "$@" 2>&1 >&6 5>&- 6>&- |
      _hpc_frame err
    exit "${PIPESTATUS[2]}"
  } 6>&1 | _hpc_frame out
  echo "$_hpc_id exit ${PIPESTATUS[0]}"
}

# Fails on a request that was cut short, which therefore never runs.
_hpc_read_request() {
  _hpc_argv=() _hpc_input=''
  _hpc_field _hpc_id && _hpc_field _hpc_count || return
  while ((_hpc_count-- > 0)); do
    _hpc_field _hpc_word || return
    _hpc_argv+=("$_hpc_word")
  done
  _hpc_field _hpc_count || return
  ((_hpc_count == 0)) || read -r -N "$_hpc_count" -u 3 _hpc_input
}

# Stops the running requests whose process id matches a pattern.
_hpc_stop() {
  for _hpc_pid in $(jobs -pr); do
    # shellcheck disable=SC2053
    if [[ $_hpc_pid == $1 ]]; then kill -- "-$_hpc_pid" 2>/dev/null; fi
  done
}

_hpc_id='' _hpc_verb='' _hpc_word=''
set -m # Each request gets a process group, so that it can be stopped whole.
trap '_hpc_stop "*"' EXIT
printf '\nhpc-workbench ready\n'
while sleep 10; do echo; done 3<&- 2>/dev/null &

while _hpc_field _hpc_verb; do
  if [[ $_hpc_verb == stop ]]; then
    _hpc_field _hpc_word && _hpc_stop "$_hpc_word"
  elif _hpc_read_request; then
    _hpc_run "${_hpc_argv[@]}" &
    echo "$_hpc_id pid $!"
  fi
  jobs >/dev/null # Lets bash forget the finished ones.
done
