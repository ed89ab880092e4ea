# shellcheck shell=bash
# For a server that is a step of a job which runs something else.

# Fails if an older server has that name, as when two windows start one at once.
claim_guest_name() {
  local other
  echo "$1" >"$HPC_STATE/guest"
  for other in "/tmp/hpc-workbench.$SLURM_JOB_ID".*; do
    [[ -O $other && -f $other/guest && $(<"$other/guest") == "$1" ]] || continue
    [[ $other != "$HPC_STATE" && -O /proc/$(<"$other/pid") ]] || continue
    if [[ -f $other/report ]] || (($(<"$other/pid") < $$)); then return 1; fi
  done
}

# A step starts with the login's variables. Modules and the like come from the job's own script,
# so they are copied from its newest process that is outside any container.
adopt_job_environment() {
  local id newest='' variable
  for id in $(processes_with "SLURM_JOB_ID=$SLURM_JOB_ID"); do
    [[ /proc/$id/ns/mnt -ef /proc/$$/ns/mnt ]] || continue
    grep -qsz '^HPC_WORKBENCH_' "/proc/$id/environ" && continue
    if [[ ! $newest ]] || (($(start_time "$id") >= $(start_time "$newest"))); then newest=$id; fi
  done
  # Lets srun in a terminal run beside the job's own steps.
  export SLURM_OVERLAP=1
  [[ $newest ]] || return 0
  while IFS= read -r -d '' variable; do
    case ${variable%%=*} in
    # These belong to one task of the job, or to one shell.
    SLURM* | PMI* | OMPI_* | *RANK | *WORLD_SIZE | MASTER_* | *_VISIBLE_DEVICES | GPU_DEVICE_ORDINAL) ;;
    *[^[:alnum:]_]* | _ | SHELLOPTS | BASHOPTS | XDG_RUNTIME_DIR | DBUS_*) ;;
    *) export "${variable?}" ;;
    esac
  done <"/proc/$newest/environ"
  return 0
}

# In clock ticks since the node booted.
start_time() {
  local stat fields
  stat=$(cat "/proc/$1/stat" 2>/dev/null)
  read -r -a fields <<<"${stat##*) }"
  echo "${fields[19]:-0}"
}
