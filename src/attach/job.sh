#!/bin/bash
# Usage: sbatch job.sh PUBLIC_KEY
#
# The job behind "Attach to Compute Node". It runs an sshd as the user for its whole life, which
# admits that one key and gives each session the job's environment.

umask_of_user=$(umask)
umask 077
# On the node, which may share no files with the login host. A site's TMPDIR is unknown to the
# step that looks for this folder.
state=$(mktemp -d "/tmp/hpc-workbench.$SLURM_JOB_ID.XXXXXX") || exit
trap 'kill $(jobs -p) 2>/dev/null; rm -rf -- "$state"' EXIT
trap 'exit 143' TERM

report() {
  printf '%s\n' "$@" >"$state/report.draft" && mv "$state/report.draft" "$state/report"
}

# Stays long enough for the report to be read.
fail() {
  report failed "$@"
  sleep 60 &
  wait
  exit 1
}

find_program() {
  local candidate
  for candidate; do
    if [[ -x $candidate ]]; then echo "$candidate" && return; fi
  done
  return 1
}

write_session_script() {
  (
    # These describe a session, and sshd sets its own.
    unset "${!SSH_@}" DISPLAY OLDPWD PWD SHLVL TERM XDG_RUNTIME_DIR XDG_SESSION_ID
    export -p
    export -pf
  )
  cat <<'END'
if [[ $SSH_ORIGINAL_COMMAND ]]; then exec "${SHELL:-bash}" -c "$SSH_ORIGINAL_COMMAND"; fi
exec "${SHELL:-bash}" -l
END
}

write_config() {
  cat <<END
HostKey $state/host_key
AuthorizedKeysFile $state/authorized_keys
AuthenticationMethods publickey
AllowUsers $(id -un | tr '@ ' '??')
PidFile none
# It would refuse a key below /tmp, although only the user can enter this folder.
StrictModes no
# Drops a session whose laptop went away, after ten minutes.
ClientAliveInterval 60
ClientAliveCountMax 10
ForceCommand $BASH --norc -p $state/session.sh
END
  # internal-sftp doesn't work under a ForceCommand.
  local sftp
  if sftp=$(find_program /usr/{lib,libexec,lib64}/{openssh/,ssh/,misc/,}sftp-server); then
    echo "Subsystem sftp $sftp"
  fi
}

# Fails if sshd exits, as it does when the port is taken.
listen_on() {
  : >"$state/log"
  # Sessions inherit the umask.
  (umask "$umask_of_user" && exec "$sshd" -4 -D -f "$state/config" -E "$state/log" -p "$1") &
  until [[ $(<"$state/log") == *'Server listening'* ]]; do
    kill -0 $! 2>/dev/null || return
    sleep 0.02
  done
}

sshd=$(find_program /usr/sbin/sshd /usr/bin/sshd /sbin/sshd "$(type -P sshd)") ||
  fail "The node has no sshd program."
problem=$(ssh-keygen -q -t ed25519 -N '' -C '' -f "$state/host_key" 2>&1) || fail "$problem"
echo "$1" >"$state/authorized_keys"
write_session_script >"$state/session.sh"
write_config >"$state/config"

for _ in {1..10}; do
  # Below the range that the kernel hands out to clients.
  port=$((20000 + RANDOM % 12000))
  if listen_on "$port"; then
    report "$port" "$(<"$state/host_key.pub")"
    wait $!
    exit
  fi
done
fail "$(<"$state/log")"
