#!/bin/bash
# Usage: paths state PATH...   prints a line for each: present, missing, unknown or "unset NAME"
#        paths list FOLDER     prints a type letter and a name for each entry, ended by NUL

# Sets $path to $1 with each ${NAME} or ${NAME:-default} filled in. Nothing is evaluated.
expand() {
  local rest=$1 value variable='^([^$]*)\$\{([A-Za-z_][A-Za-z0-9_]*)(:-([^}]*))?\}(.*)$'
  path=
  while [[ $rest =~ $variable ]]; do
    name=${BASH_REMATCH[2]}
    value=$(printenv "$name") || [[ ${BASH_REMATCH[3]} ]] || return 1
    path+=${BASH_REMATCH[1]}${value:-${BASH_REMATCH[4]}}
    rest=${BASH_REMATCH[5]}
  done
  path+=$rest
}

state() {
  if ! expand "$1"; then
    echo "unset $name"
  elif [[ $path != /* || $path == *'$'* ]]; then
    echo unknown
  elif [[ -e $path ]]; then
    echo present
  else
    until [[ -e $path/ || ! $path ]]; do path=${path%/*}; done
    if [[ -x $path/ ]]; then echo missing; else echo unknown; fi
  fi
}

if [[ $1 == state ]]; then
  for each in "${@:2}"; do state "$each"; done
elif expand "$2" && [[ $path == /* ]]; then
  find "$path" -mindepth 1 -maxdepth 1 -printf '%Y%f\0' | head -z -n 1000
fi
