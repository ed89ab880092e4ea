#!/bin/sh
# Usage: shell [COMMAND_LINE]
#
# Runs in a container, which may have no bash, although Remote-SSH asks for one by name.

SHELL=$(command -v bash || echo /bin/sh)
export SHELL
case $1 in
'' | bash) exec "$SHELL" ;;
*) exec "$SHELL" -c "$1" ;;
esac
