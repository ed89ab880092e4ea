#!/bin/bash
# Runs as a step of a job, and prints the host keys of the node's own sshd.

cat /etc/ssh/ssh_host_*_key.pub 2>/dev/null || ssh-keyscan localhost 2>/dev/null
