#!/bin/bash
# Usage: detach COMMAND...
#
# Starts a command that outlives the login.

cd ~ || cd / || exit
setsid nohup "$@" </dev/null &>/dev/null &
