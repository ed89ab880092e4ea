#!/bin/bash
# Runs before a Slurm command, and drops the variables that would hide, reshape or narrow its rows.

unset "${!SQUEUE_@}" "${!SINFO_@}" "${!SACCT_@}" "${!SCANCEL_@}"
export SLURM_TIME_FORMAT=%s SLURM_BITSTR_LEN=0 LC_ALL=C
