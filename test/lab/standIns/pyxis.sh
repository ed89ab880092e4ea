#!/bin/bash
# Stands in for srun with Pyxis or CSCS's Container Engine. As Enroot does, it runs the step in user
# and mount namespaces of its own, with no PID namespace. An "image" is an unpacked root folder.

image='' mounts=() variables=() options=()

read_edf() {
  local file=$1 base
  [[ $file == /* ]] || file=~/.edf/$file.toml
  [[ -f $file ]] || { echo "srun: error: environment \"$1\" not found" >&2 && exit 1; }
  base=$(sed -n 's/^base_environment = "\(.*\)"$/\1/p' "$file")
  if [[ $base ]]; then read_edf "$base"; fi
  image=$(sed -n 's/^image = "\(.*\)"$/\1/p' "$file" | grep . || echo "$image")
  mapfile -t -O "${#mounts[@]}" mounts < <(sed -n 's/^ *"\(.*\)",$/\1/p' "$file")
  mapfile -t -O "${#variables[@]}" variables < <(sed -n 's/^\([A-Z_]*\) = "\(.*\)"$/\1=\2/p' "$file")
}

if [[ $1 == --inside ]]; then
  image=$2 && IFS=, read -r -a mounts <<<"$3" && shift 3
  set -e
  mount -t tmpfs root /opt
  cp -a "$image/." /opt
  for bind in /proc /dev "${mounts[@]}"; do
    mkdir -p "/opt${bind#*:}"
    mount --rbind "${bind%%:*}" "/opt${bind#*:}"
  done
  mkdir /opt/old
  cd /opt
  /usr/sbin/pivot_root . old
  /bin/umount -l /old
  PATH=/bin exec /bin/env "$@"
fi

while [[ $1 == -* ]]; do
  case $1 in
  --environment=*) read_edf "${1#*=}" ;;
  --container-image=*) image=${1#*=} ;;
  --container-mounts=*) IFS=, read -r -a mounts <<<"${1#*=}" ;;
  --no-container-remap-root) ;;
  --help) echo '      --container-image=[USER@][REGISTRY#]IMAGE[:TAG]|PATH' && options+=("$1") ;;
  *) options+=("$1") ;;
  esac
  shift
done
[[ $image ]] || exec /usr/bin/srun "${options[@]}" "$@"
exec /usr/bin/srun "${options[@]}" unshare --map-current-user --keep-caps --mount \
  bash "$0" --inside "$image" "$(IFS=, && echo "${mounts[*]}")" "${variables[@]}" "$@"
