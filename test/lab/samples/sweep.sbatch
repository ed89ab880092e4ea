#!/bin/bash
#SBATCH --job-name=sweep
#SBATCH --array=1-6%2
#SBATCH --time=10

echo "Task $SLURM_ARRAY_TASK_ID on $(hostname)"
sleep 60
