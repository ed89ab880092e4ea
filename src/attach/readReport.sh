#!/bin/bash
# Runs as a step of the attach job, and prints what job.sh reports about its sshd.

while ((SECONDS < 45)); do
  for report in "/tmp/hpc-workbench.$SLURM_JOB_ID".*/report; do
    # Anyone can make a folder of that name.
    if [[ -O $report && -O ${report%/*} && ! -L ${report%/*} ]]; then
      echo "hpc-workbench report"
      exec cat -- "$report"
    fi
  done
  sleep 0.05
done
echo "The job's script reported nothing." >&2
exit 1
