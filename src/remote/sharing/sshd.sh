#!/bin/bash
# Runs an sshd as the user, on this session's input and output, so that one plain ssh carries many
# sessions. It listens on no port. Its input starts with three fields that end in NUL.
IFS= read -r -d '' mark && IFS= read -r -d '' client_key && IFS= read -r -d '' start_command || exit

# The first line that the laptop heeds.
answer() { printf '\n%s %s %s\n' "$mark" "$1" "$(id -un)"; }

# A module's OpenSSL is not the one that these programs were built for.
plainly() { env -u LD_LIBRARY_PATH -u LD_PRELOAD "$@"; }

# What the site's sshd gave this session, before the user's start-up files added to it.
print_variables() {
  local pair
  while IFS= read -r -d '' pair; do
    [[ $pair =~ ^[[:alpha:]_][[:alnum:]_]*=[^\"\\[:cntrl:]]*$ ]] || continue
    [[ $pair =~ ^(_|PWD|OLDPWD|SHLVL|TERM|DISPLAY|SSH_TTY|SSH_ORIGINAL_COMMAND)= ]] || printf ' "%s"' "$pair"
  done < <(cat "/proc/$PPID/environ" 2>/dev/null || env -0)
}

# The site's rules for this login, if its config can be read.
print_rules() {
  local address _ own_address port
  read -r address _ own_address port <<<"$SSH_CONNECTION"
  plainly "$sshd" -T -h "$folder/key" -C "user=$(id -un),host=$address,addr=$address,laddr=$own_address,lport=$port" 2>/dev/null |
    grep -E '^(allowtcpforwarding|disableforwarding|permit(open|listen|tty)|gatewayports|maxsessions|acceptenv|x11(uselocalhost|displayoffset)|xauthlocation|allowstreamlocalforwarding|streamlocal[a-z]+) '
}

# If the user's config wants X11, this session has asked the site's sshd for it.
allows_x11() { grep -qz ^DISPLAY= "/proc/$PPID/environ"; }

# The first value of a keyword counts.
print_config() {
  cat <<END
${rules:-AcceptEnv LANG LC_*}
AllowTcpForwarding no
MaxSessions 64
X11Forwarding $(allows_x11 && echo yes || echo no)
AllowAgentForwarding no
AllowStreamLocalForwarding no
HostKey $folder/key
AuthorizedKeysFile $folder/authorized_keys
AuthenticationMethods publickey
StrictModes no
LogLevel ERROR
SetEnv$(print_variables)
END
}

prepare() {
  for sshd in /usr/sbin/sshd /usr/bin/sshd /usr/local/sbin/sshd ''; do [[ ! -x $sshd ]] || break; done
  [[ $sshd ]] && folder=$(mktemp -d -p /tmp hpc-workbench-XXXXXXXX || mktemp -d -p /dev/shm) || return
  trap 'rm -rf -- "$folder"' EXIT
  trap exit HUP TERM PIPE
  plainly ssh-keygen -q -t ecdsa -N '' -f "$folder/key" && echo "$client_key" >"$folder/authorized_keys" || return
  rules=$(print_rules)
  print_config >"$folder/config" && plainly "$sshd" -t -f "$folder/config"
}

if ! prepare </dev/null >/dev/null 2>&1; then
  # The login is not wasted: it serves the window that made it.
  rm -rf -- "${folder-}"
  answer alone
  eval "$start_command"
fi

if [[ $rules =~ allowtcpforwarding\ (yes|all|local) && ! $rules =~ disableforwarding\ yes ]]; then
  answer forwards
else
  answer sessions
fi
plainly "$sshd" -i -e -f "$folder/config"
