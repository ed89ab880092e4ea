#!/bin/bash
#SBATCH --job-name=hello
#SBATCH --time=5

echo "Hello from $(hostname), in job $SLURM_JOB_ID."
