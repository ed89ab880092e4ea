#!/bin/bash
# Usage: snakemakeLog FOLDER JOB_ID
#
# Finds the log of the Snakemake run that submitted a job, and prints its name. If the run has
# ended, a second line says so, and a third is its last count of steps. With no log, it prints nothing.

cd -- "$1/.snakemake/log" 2>/dev/null || exit 0
# Their names start with the time, and the newest few are enough.
logs=(*.snakemake.log)
for ((i = ${#logs[@]} - 1; i >= 0 && i >= ${#logs[@]} - 20; i--)); do
  log=./${logs[i]}
  grep -aqsE "(SLURM job(id| ID) |external jobid '(Submitted batch job )?)$2([^0-9]|\$)" "$log" || continue
  echo "${logs[i]}"
  if tail -n 20 "$log" | grep -aq '^Complete log'; then
    echo ended
    grep -aE '^[0-9]+ of [0-9]+ steps .* done' "$log" | tail -n 1
  fi
  break
done
exit 0
