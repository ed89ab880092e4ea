#!/bin/bash
# Usage: sample SECONDS
#
# Runs as a step of a job. Every few seconds it prints a line with the time, the CPU seconds and the
# KiB of the job's processes on this node, the GPUs that it was given, its name, and a part for each GPU.

export LC_ALL=C
tick=$(getconf CLK_TCK 2>/dev/null) page=$(getconf PAGESIZE 2>/dev/null)

# Prints their CPU seconds, then a line with the id and the resident KiB of each.
# The job's processes are those with its id in their environment, and whatever they started.
list_processes() {
  local marked
  marked=$(grep -lszx "SLURM_JOB_ID=$SLURM_JOB_ID" /proc/[0-9]*/environ)
  cat /proc/[0-9]*/stat 2>/dev/null |
    awk -v marked="${marked//[^0-9]/ }" -v us=$$ -v tick="${tick:-100}" -v page="${page:-4096}" '
      BEGIN { for (n = split(marked, ids); n > 0; n--) is_marked[ids[n]] = 1 }
      { id = $1; sub(/^.*\) /, ""); parent[id] = $2; ticks[id] = $12 + $13 + $14 + $15; pages[id] = $22 }
      END {
        for (id in ticks) {
          in_job = depth = 0
          for (up = id; up + 0 > 1 && up != us && depth++ < 100; up = parent[up])
            if (up in is_marked) in_job = 1
          if (in_job && up != us) { all_ticks += ticks[id]; sizes = sizes sprintf("%s %.0f\n", id, pages[id] * page / 1024) }
        }
        printf "%.2f\n%s", all_ticks / tick, sizes
      }'
}

# Usage: add_up_memory "ID KIB"...   sets $memory, in which a page that processes share counts once.
# The kernel walks all their pages for that, so a large job is asked less often.
add_up_memory() {
  ((SECONDS >= memory_due)) || return
  local process file size shares=() files=() resident=0
  for process; do
    shares[${process% *}]=${process#* }
    files+=("/proc/${process% *}/smaps_rollup")
    resident=$((resident + ${process#* }))
  done
  while read -r file size _; do
    shares[${file//[^0-9]/}]=$size
  done < <(grep -s '^Pss:' /dev/null "${files[@]}")
  memory=0
  for size in "${shares[@]}"; do memory=$((memory + size)); done
  memory_due=$((SECONDS + resident / (2 * 1024 * 1024)))
}

read_gpus() {
  [[ $CUDA_VISIBLE_DEVICES ]] || return
  timeout 10 nvidia-smi --format=csv,noheader,nounits \
    --query-gpu=index,uuid,utilization.gpu,memory.used,memory.total,name 2>/dev/null | tr '\n' '|'
}

pause=1 memory_due=0
while ((SECONDS < $1)); do
  now=$(date +%s.%N)
  mapfile -t processes < <(list_processes)
  add_up_memory "${processes[@]:1}"
  echo "sample $now ${processes[0]} $memory ${CUDA_VISIBLE_DEVICES:--} $SLURMD_NODENAME|$(read_gpus)"
  sleep "$pause"
  pause=3
done
