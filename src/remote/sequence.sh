#!/bin/bash
# Usage: sequence MARK [KIND PRELUDE LENGTH COUNT ARG...]... < INPUTS
#
# Runs commands in turn until one fails whose KIND is not "optional". Each has COUNT words, and gets
# the next LENGTH bytes of the input, or with "rest" all that is left. Its output is followed by
# MARK, its status and MARK.

# Our names have a prefix, since assigning to a variable that the user exports would change it.
_hpc_run() (
  [[ $1 != optional ]] || exec 2>/dev/null
  eval "$2"
  exec -- "${@:5:$4}"
)

_hpc_run_and_drain() {
  _hpc_run "$@"
  _hpc_status=$?
  cat >/dev/null
  return "$_hpc_status"
}

_hpc_mark=$1
shift
while (($#)); do
  case $3 in
    0) _hpc_run "$@" </dev/null ;;
    rest) _hpc_run "$@" ;;
    *) head -c "$3" | _hpc_run_and_drain "$@" ;;
  esac
  _hpc_status=$?
  printf %s "$_hpc_mark$_hpc_status$_hpc_mark"
  [[ $_hpc_status == 0 || $1 == optional ]] || exit "$_hpc_status"
  shift $((4 + $4))
done
