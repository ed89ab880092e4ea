#!/bin/sh
# Usage: requirements SERVER_FOLDER DOWNLOAD_HOST
#
# Prints what decides whether an editor's server can run here, as NAME=VALUE lines. It may run in
# a container, so it counts on no bash.

case $1 in
/*) server=$1 ;;
*) server=$HOME/$1 ;;
esac
place=$server
until [ -d "$place" ]; do place=$(dirname "$place"); done

echo "place=$place"
echo "arch=$(uname -m)"
echo "fileSystem=$(stat -f -c %T "$place")"
for library in /lib*/libc.so.6 /lib*/*/libc.so.6 /lib/ld-musl-*; do
  if [ -x "$library" ]; then break; fi
done
echo "libc=$(getconf GNU_LIBC_VERSION 2>/dev/null || { [ -x "$library" ] && "$library" 2>&1; } | head -n 1)"

for program in "$server"/bin/*/node "$server"/cli/servers/*/server/node; do
  # Two bytes of an ELF header name the architecture.
  if [ -f "$program" ]; then echo "installed=$(od -An -j18 -N2 -tx1 "$program" | tr -d ' ')"; fi
done

probe=$place/.hpc-workbench-probe.$$
if refusal=$(dd if=/dev/zero of="$probe" bs=65536 count=16 conv=fsync 2>&1); then
  if command -v flock >/dev/null && ! flock -n "$probe" true 2>/dev/null; then echo locks=broken; fi
else
  echo "writeError=$(echo "$refusal" | head -n 1)"
fi
rm -f "$probe"

if command -v curl >/dev/null; then
  curl --silent --head --max-time 8 --output /dev/null "https://$2"
  echo "internet=$?"
elif command -v wget >/dev/null; then
  timeout 8 wget -q -O /dev/null "https://$2" 2>/dev/null
  echo "internet=$?"
fi
