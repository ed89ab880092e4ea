#!/bin/bash
# Runs before a Slurm command, and drops the variables that would hide, reshape or narrow its rows.

unset "${!SQUEUE_@}" "${!SINFO_@}" "${!SACCT_@}" "${!SCANCEL_@}"
export SLURM_TIME_FORMAT=%s SLURM_BITSTR_LEN=0 LC_ALL=C
# With no TZ, the C library looks at this file again for each time that is printed.
export TZ=${TZ-:/etc/localtime}
# A long queue is unpacked into megabytes, which take less time to get in huge pages.
export GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=8388608
