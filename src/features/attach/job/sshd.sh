# shellcheck shell=bash
# An unprivileged sshd that admits one user with one key.

find_program() {
  local candidate
  for candidate; do
    if [[ -f $candidate && -x $candidate ]]; then echo "$candidate" && return; fi
  done
  return 1
}

make_host_key() {
  env -u LD_LIBRARY_PATH -u LD_PRELOAD ssh-keygen -q -t ed25519 -N '' -C '' -f "$HPC_STATE/host_key"
}

print_sshd_config() {
  cat <<END
ListenAddress $1
HostKey $HPC_STATE/host_key
AuthorizedKeysFile $HPC_STATE/authorized_keys
PermitUserEnvironment yes
AuthenticationMethods publickey
AllowUsers $(id -un | tr '@ ' '??')
PidFile $HPC_STATE/sshd_pid
# It would refuse a key below /tmp, although only the user can enter this folder.
StrictModes no
# Drops a session whose laptop went away, after ten minutes.
ClientAliveInterval 60
ClientAliveCountMax 10
ForceCommand $BASH --norc -p $HPC_STATE/session.sh
END
  # internal-sftp doesn't work under a ForceCommand.
  local sftp
  if sftp=$(find_program /usr/{lib,libexec,lib64}/{openssh/,ssh/,misc/,}sftp-server); then
    echo "Subsystem sftp $sftp"
  fi
}

# Fails if sshd exits, as it does when the port is taken.
listen_on() {
  : >"$HPC_STATE/log"
  # A module's OpenSSL is not the one that sshd was built for. Sessions get the variables back.
  env -u LD_LIBRARY_PATH -u LD_PRELOAD "$1" -4 -D -f "$HPC_STATE/config" -E "$HPC_STATE/log" -p "$2" &
  until [[ $(<"$HPC_STATE/log") == *'Server listening'* ]]; do
    kill -0 $! 2>/dev/null || return
    sleep 0.02
  done
}

# Usage: start_sshd PROGRAM ADDRESS PUBLIC_KEY. Sets HPC_PORT, and leaves sshd as the last job.
start_sshd() {
  # Under sshd, a first bash reads .bashrc, which may change PATH or start another shell. SetEnv
  # would take OpenSSH 7.8.
  echo "environment=\"SHLVL=1\" $3" >"$HPC_STATE/authorized_keys"
  print_sshd_config "$2" >"$HPC_STATE/config"
  local number=$SLURM_JOB_ID
  for _ in {1..20}; do
    # Below the range that the kernel hands out to clients.
    HPC_PORT=$((20000 + number % 12000))
    listen_on "$1" "$HPC_PORT" && return
    number=$RANDOM
  done
  refuse "$(<"$HPC_STATE/log")"
}
