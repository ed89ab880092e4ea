#!/bin/bash
# Usage: report ACTION GUEST [PUBLIC_KEY]
#
# Runs as a step of a job, and finds its server: the guest of that name, or with none the job's own.
#   read      prints its report, once it has one, and lets it admit the key
#   hide      makes it listen on loopback alone
#   bypass    tells it that sessions come through the node's own sshd
#   stop      ends it

action=$1 guest=$2 key=$3

find_server() {
  local folder
  for folder in "/tmp/hpc-workbench.$SLURM_JOB_ID".*; do
    # Anyone can make a folder of that name.
    [[ -O $folder && -d $folder && ! -L $folder ]] || continue
    [[ $(cat -- "$folder/guest" 2>/dev/null) == "$guest" ]] || continue
    # A server that was killed leaves its folder behind.
    if [[ -s $folder/pid && ! -O /proc/$(<"$folder/pid") ]]; then
      rm -rf -- "$folder"
    elif [[ -f $folder/report || $action == stop ]]; then
      state=$folder
      return
    else
      is_starting=1
    fi
  done
  return 1
}

read_report() {
  until find_server; do
    if ((SECONDS > 30)); then
      [[ $is_starting ]] || { echo "The job's script reported nothing." >&2 && exit 1; }
      printf 'hpc-workbench report\nstarting\n'
      return
    fi
    sleep 0.05
  done
  echo 'hpc-workbench report'
  cat -- "$state/report"
  if [[ $(<"$state/report") == [0-9]* ]]; then
    # The job may have come from the user's other laptop. See start_sshd for the option.
    key="environment=\"SHLVL=1\" $key"
    grep -qxF -- "$key" "$state/authorized_keys" || echo "$key" >>"$state/authorized_keys"
  elif [[ $guest ]]; then
    # It has said why it can't serve, and must not stand in the way of the next try.
    rm -f -- "$state/report" "$state/guest" && kill "$(<"$state/pid")"
  fi
}

hide_server() {
  [[ -f $state/sshd_pid ]] && grep -qx 'ListenAddress 0.0.0.0' "$state/config" || return 0
  sed -i 's/^ListenAddress .*/ListenAddress 127.0.0.1/' "$state/config"
  kill -HUP "$(<"$state/sshd_pid")"
  until grep -q 'listening on 127' "$state/log" || ((SECONDS > 10)); do sleep 0.02; done
}

case $action in
read) read_report ;;
hide) find_server && hide_server ;;
bypass) ! find_server || : >"$state/bypassed" ;;
stop) ! find_server || kill "$(<"$state/pid")" ;;
esac
