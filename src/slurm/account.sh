#!/bin/bash
# Prints the user's name, home folder and any missing Slurm commands, each ended by NUL.

printf '%s\0' "$(id -un)" "$HOME"
for program in sbatch scancel sinfo squeue srun; do
  type -P "$program" >/dev/null || printf '%s\0' "$program"
done
