#!/bin/bash
# Usage: once RECEIPT FOLDER [COMMAND...]
#
# Runs COMMAND in FOLDER unless RECEIPT exists, and keeps its result there, so that a client that
# lost the answer can ask again. With no COMMAND it only asks, and a late one will never run.
# Prints the state (an exit status, "never" or "unknown") and the time of the attempt on a line,
# then repeats the command's output.

receipt=$1 folder=$2
shift 2

# The result must be written even if the connection drops.
trap '' HUP PIPE TERM

mkdir -p -- "${receipt%/*}" || exit
if refusal=$(mkdir -m 700 -- "$receipt" 2>&1); then
  # On a full disk this fails before anything is submitted.
  date +%s >"$receipt/time" || { rm -rf -- "$receipt" && exit 1; }
  state=never out='' err=''
  if (($# > 0)); then
    out=$({ cd -- "$folder" && "$@"; } 2>"$receipt/err" </dev/null)
    state=$? err=$(<"$receipt/err")
  fi
  printf '%s\n' "$out" >"$receipt/out" && echo "$state" >"$receipt/state"
elif [[ -d $receipt ]]; then
  while [[ ! -s $receipt/state ]] && ((SECONDS < 30)); do sleep 0.2; done
  state=$(cat -- "$receipt/state" 2>/dev/null) || state=unknown
  out=$(cat -- "$receipt/out" 2>/dev/null) err=$(cat -- "$receipt/err" 2>/dev/null)
else
  echo "$refusal" >&2
  exit 1
fi

echo "${state:-unknown} $(cat -- "$receipt/time" 2>/dev/null)"
printf '%s\n' "$out"
printf '%s' "$err" >&2
