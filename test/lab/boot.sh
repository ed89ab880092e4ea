#!/bin/bash
# Usage: boot.sh COMMAND [ARG...]
#
# Starts the cluster, then runs COMMAND on the "laptop". $HPC_LAB names an empty folder.
# With HPC_SLURM=24.11 the cluster's hosts run that Slurm, and all of the Debian that it comes with.
# This script is process 1 of its own namespaces, so when it exits the kernel removes every
# daemon, mount and network link of the lab, and nothing else.
set -euo pipefail

if (($$ != 1)); then
  exec unshare --pid --fork --kill-child --mount-proc --net --uts --ipc bash "$0" "$@"
fi

here=$(cd "$(dirname "$0")" && pwd)
readonly here cluster=$HPC_LAB/cluster laptop_home="$HPC_LAB/laptop home"
readonly tools=$here/../../.tools
readonly system=${HPC_SLURM:+$tools/slurm-$HPC_SLURM}
readonly nodes=(ggpu101 runner-01)
PATH=$PATH:/usr/sbin:/sbin

on() { bash "$here/on.sh" "$@"; }

wait_for() {
  local deadline=$((SECONDS + 60))
  until "$@" &>/dev/null; do
    if ((SECONDS > deadline)); then
      echo "The lab did not start: this never succeeded: $*" >&2
      on login sh -c 'tail -n 20 /var/log/*.log' >&2
      exit 1
    fi
    sleep 0.1
  done
}

# Older versions refuse these.
add_newer_settings() {
  # Slurm would ask systemd for a cgroup.
  echo CgroupPlugin=disabled >"$cluster/etc/slurm/cgroup.conf"
  # Tests fail many logins on purpose, and sshd would shut the laptop out.
  sed -i '1i PerSourcePenalties no' "$cluster/etc/ssh/sshd_config"
}

prepare_shared_files() {
  mkdir -p "$cluster" "$HPC_LAB/hosts"
  mount -t tmpfs -o mode=755 lab "$cluster"
  cp -a "$system/etc" "$cluster/etc"
  rm -rf "$cluster"/etc/{hosts,resolv.conf,slurm,munge,mysql,ssh/ssh_host_*}
  mkdir -p "$cluster"/etc/{slurm,munge}
  # Apptainer copies it into every container.
  touch "$cluster/etc/resolv.conf"
  cp "$here"/etc/{slurm,slurmdbd,gres}.conf "$cluster/etc/slurm"
  cp "$here"/etc/{hosts,nsswitch.conf} "$cluster/etc"
  cp "$here/etc/sshd_config" "$cluster/etc/ssh"
  if [[ $system ]]; then add_newer_settings; fi
  chmod -R a+rX "$cluster"/etc/{slurm,hosts,nsswitch.conf}
  chmod 600 "$cluster/etc/slurm/slurmdbd.conf"
  (umask 077 && head -c 128 /dev/urandom >"$cluster/etc/munge/munge.key")
  ssh-keygen -q -t ed25519 -N '' -C '' -f "$cluster/etc/ssh/ssh_host_ed25519_key"
}

# Each kind of login has a user, named after it.
create_users() {
  ssh-keygen -q -t ed25519 -N '' -f "$HPC_LAB/user_ca"
  cp "$HPC_LAB/user_ca.pub" "$cluster/etc/ssh"
  cp "$here/etc/pam_sshd" "$cluster/etc/pam.d/sshd"
  install -m 600 "$here/etc/pam_duo.conf" "$cluster/etc/security"
  echo "HOTP otp-user - $(openssl rand -hex 20)" >"$cluster/etc/users.oath"

  local uid=42000 user password
  password=$(openssl passwd -6 "it's a \$ecret \"pässword\"")
  for user in researcher colleague {password,otp,duo,cert}-user; do
    uid=$((uid + 1))
    echo "$user:x:$uid:$uid::/home/$user:/bin/bash" >>"$cluster/etc/passwd"
    echo "$user:x:$uid:" >>"$cluster/etc/group"
    echo "$user:$password:20000::::::" >>"$cluster/etc/shadow"
    mkdir -p "$cluster/home/$user/.ssh"
    if [[ $user != password-user && $user != cert-user ]]; then
      cp "$laptop_home/.ssh/id_ed25519.pub" "$cluster/home/$user/.ssh/authorized_keys"
    fi
    chown -R "$uid:$uid" "$cluster/home/$user"
    chmod 700 "$cluster/home/$user"
  done
}

create_host() {
  unshare --mount --net --uts --ipc bash "$here/host.sh" "$1" "$cluster" "$tools" "$system/usr" &
  echo $! >"$HPC_LAB/hosts/$1"
  wait_for test -e "/proc/$!/root/run/ready"
}

# The laptop sees login and gateway; only login sees the nodes, and it routes nothing.
wire_network() {
  ip link set lo up
  ip link add campus type bridge
  ip address add 10.77.0.1/24 dev campus
  ip link set campus up
  local host address=2
  for host in login gateway; do
    ip link add "$host" type veth peer eth0 netns "$(<"$HPC_LAB/hosts/$host")"
    ip link set "$host" master campus up
    on "$host" sh -c "ip address add 10.77.0.$((address++))/24 dev eth0; ip link set eth0 up"
  done

  on login sh -c 'echo 0 >/proc/sys/net/ipv4/ip_forward; ip link add fabric type bridge
    ip address add 10.77.1.1/24 dev fabric; ip link set fabric up'
  address=11
  for host in "${nodes[@]}"; do
    on login ip link add "$host" type veth peer eth0 netns "$(<"$HPC_LAB/hosts/$host")"
    on login ip link set "$host" master fabric up
    on "$host" sh -c "ip address add 10.77.1.$((address++))/24 dev eth0; ip link set eth0 up"
  done
}

start_accounting() {
  local options='--no-defaults --user=root --datadir=/var/lib/mysql --innodb-log-file-size=8M'
  on login sh -c "mariadb-install-db $options --skip-test-db >/var/log/mariadb.log 2>&1"
  on login setsid -f sh -c "exec mariadbd $options --socket=/run/mariadb.sock \
    --bind-address=127.0.0.1 --skip-grant-tables >>/var/log/mariadb.log 2>&1"
  # slurmdbd can create it, but with MariaDB 11.8's library every query fails from then on.
  wait_for on login mariadb --no-defaults --socket=/run/mariadb.sock -e 'create database slurm_acct_db'
  on login slurmdbd
  wait_for on login sacctmgr -i add cluster lab
  on login sacctmgr -i add account science >/dev/null
  on login sacctmgr -i add user researcher,colleague,cert-user,duo-user account=science >/dev/null
}

nodes_are_idle() {
  [[ $(on login sinfo -h -p cpu -t idle -o %D) == "${#nodes[@]}" ]]
}

start_daemons() {
  local host
  for host in login "${nodes[@]}"; do on "$host" munged --force; done
  start_accounting
  on login slurmctld
  for host in "${nodes[@]}"; do on "$host" slurmd; done
  for host in login gateway; do on "$host" /usr/sbin/sshd -E /var/log/sshd.log; done
  wait_for nodes_are_idle
}

become_laptop() {
  echo "login,gateway,controller $(<"$cluster/etc/ssh/ssh_host_ed25519_key.pub")" >"$laptop_home/.ssh/known_hosts"
  cp "$here/etc/ssh_config" "$laptop_home/.ssh/config"
  chmod 600 "$laptop_home/.ssh/config"
  umount "$cluster"
  hostname laptop

  # ssh takes the home folder from the passwd file, not from $HOME.
  { echo "root:x:0:0::$laptop_home:/bin/bash" && grep -v '^root:' /etc/passwd; } >"$HPC_LAB/passwd"
  grep -v '^10\.77\.1\.' "$here/etc/hosts" >"$HPC_LAB/laptop-hosts"
  mount --bind "$HPC_LAB/passwd" /etc/passwd
  mount --bind "$HPC_LAB/laptop-hosts" /etc/hosts
  mount --bind "$here/etc/nsswitch.conf" /etc/nsswitch.conf
  export HOME=$laptop_home
  unset SSH_AUTH_SOCK
  # A socket is a file, so the machine's own container engine would be within reach.
  export DOCKER_HOST=unix://$HPC_LAB/no-engine CONTAINER_HOST=unix://$HPC_LAB/no-engine
}

# OpenSSH's own choice of key exchange takes most of a login's CPU time, and tests log in often.
choose_cheap_key_exchange() {
  local line='KexAlgorithms curve25519-sha256'
  sed -i "1i $line" "$cluster/etc/ssh/sshd_config"
  { echo "$line" && cat /etc/ssh/ssh_config; } >"$HPC_LAB/ssh_config"
  mount --bind "$HPC_LAB/ssh_config" /etc/ssh/ssh_config
}

# So does Environment Modules, which writes the same functions anew for every login.
remember_module_functions() {
  on login bash -s <<'END'
profile=/etc/profile.d/modules.sh
source $profile
{ declare -fx; declare -p LOADEDMODULES ${!MODULE@} ${!__MODULE@}; } >/etc/modules.bash
sed -i '1i if [ "${BASH-}" ] && [ -z "${MODULESHOME-}" ]; then . /etc/modules.bash; return; fi' $profile
END
}

if [[ ! -d $system/usr ]]; then
  echo "Slurm $HPC_SLURM is not installed. This does it: HPC_SLURM=$HPC_SLURM npm test -- cluster" >&2
  exit 1
fi

umask 022
mkdir -p "$laptop_home"
mkdir -m 700 "$laptop_home/.ssh"
ssh-keygen -q -t ed25519 -N '' -C laptop -f "$laptop_home/.ssh/id_ed25519"
prepare_shared_files
if [[ ! ${HPC_BENCH-} ]]; then choose_cheap_key_exchange; fi
create_users
for name in login gateway "${nodes[@]}"; do create_host "$name"; done
wire_network
if [[ ! ${HPC_BENCH-} ]]; then remember_module_functions; fi
start_daemons </dev/null
become_laptop

# Not exec: process 1 has to reap the daemons' orphans.
"$@"
