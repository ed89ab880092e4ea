#!/bin/bash
# Usage: once RECEIPT FOLDER COUNT [PREPARATION...] [COMMAND...]
#
# Runs COMMAND in FOLDER unless RECEIPT exists, and keeps its result there, so that a client that
# lost the answer can ask again. With no COMMAND it only asks, and a late one will never run.
# PREPARATION has COUNT words, runs first, and gets the input.
#
# Prints a state and the time of the attempt on a line, then repeats the command's output. The state
# is an exit status, or: never (it did not run and won't), unwritable (the same, for lack of a
# receipt), unprepared (the same, and the output is PREPARATION's), running, or unknown (it was
# started, and died without a word).

receipt=$1 folder=$2 preparation=("${@:4:$3}")
shift $((3 + $3))
readonly longest_run=300

# The result must be written even if the connection drops.
trap '' HUP PIPE TERM

recall() { cat -- "$receipt/$1" 2>/dev/null; }

# Some file systems keep whole seconds, and would date a later write in FOLDER before a finer time.
note_time() {
  if [[ $(stat -Lc %.9Z -- "$folder") == *[.,]000000000 ]]; then date +%s; else date +%s.%3N; fi
} 2>/dev/null >>"$receipt/time"

if refusal=$(LC_ALL=C && export LC_ALL && mkdir -p -- "${receipt%/*}" 2>&1 &&
  mkdir -m 700 -- "$receipt" 2>&1); then
  state=never out='' err=''
  if ! err=$(date +%s 2>&1 >"$receipt/time"); then
    rm -rf -- "$receipt"
    state=unwritable
  elif ((${#preparation[@]})) && ! out=$("${preparation[@]}" 2>&1); then
    # Its complaint is in memory, as it may be of a disk too full for the receipt.
    state=unprepared
  elif (($# > 0)); then
    note_time
    out=$({ cd -- "$folder" && "$@"; } 2>"$receipt/err" </dev/null)
    state=$? err=$(recall err)
  fi
  { printf '%s\n' "$out" >"$receipt/out" && echo "$state" >"$receipt/state"; } 2>/dev/null
elif [[ -d $receipt ]]; then
  while [[ ! -s $receipt/state ]] && ((SECONDS < 5)); do sleep 0.2; done
  state=$(recall state) out=$(recall out) err=$(recall err)
  if [[ ! $state ]]; then
    age=$(($(date +%s) - $(stat -c %Y -- "$receipt")))
    if ((age < longest_run)); then state=running; else state=unknown; fi
  fi
elif [[ $refusal =~ No\ space|quota|denied|Read-only|Not\ a\ directory ]]; then
  state=unwritable out='' err=$refusal
else
  # The file system is in trouble, so there may be a receipt that we can't see.
  echo "$refusal" >&2
  exit 1
fi

echo "$state $(tail -n 1 -- "$receipt/time" 2>/dev/null)"
printf '%s\n' "$out"
printf '%s' "$err" >&2
