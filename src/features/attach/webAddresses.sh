#!/bin/bash
# Usage: web-addresses LOG...
#
# Prints the web addresses at both ends of each log. A server says where it listens as it starts.

for log; do
  [[ -f $log ]] || continue
  { head -c 1000000 -- "$log" && echo && tail -c 1000000 -- "$log"; } |
    LC_ALL=C grep -aoE 'https?://[][A-Za-z0-9.:-]+:[0-9]+(/[A-Za-z0-9/?&=._~%#+-]*)?' | tail -n 200
done
exit 0
