#!/bin/bash
# shellcheck source-path=SCRIPTDIR
# Usage: run.sh [--continue=COUNT --signal=NAME@SECONDS] [--on-each-node] [ENVIRONMENT_OPTION...] < COMMAND
#
# Runs the command of one of hpc.toml's runs, in the job's own folder.
shopt -s extglob
readonly own=$HPC_OWN_FOLDER lists=$HPC_OWN_FOLDER/.hpc-workbench
# The plain id of an array's last task stands for the whole array.
readonly job=${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_JOB_ID:+_$SLURM_ARRAY_TASK_ID}
readonly OUR_SHELL=hpc-run UNFINISHED=124

say() { echo "HPC Workbench: $*" >&2; }

source ./rendezvous.sh
source ./continue.sh
source ./usage.sh

continues=0 signal='' notice=0 on_each_node='' is_container='' srun=() environment=()
for option; do
  value=${option#*=}
  case $option in
    --continue=*) continues=$value ;;
    --signal=*) signal=${value%@*} notice=${value#*@} ;;
    --on-each-node) ((SLURM_JOB_NUM_NODES == 1)) || on_each_node=yes ;;
    --environment=*)
      # Mounts add up, so this only brings the project's folder in sight.
      printf 'base_environment = "%s"\nmounts = ["%s:%s"]\n' "$value" "$HPC_PROJECT_FOLDER"{,} >"$lists/edf.toml"
      srun+=("--environment=$lists/edf.toml") is_container=yes
      ;;
    --container-image=*) srun+=("$option" "--container-mounts=$HPC_PROJECT_FOLDER:$HPC_PROJECT_FOLDER") is_container=yes ;;
    --container-mounts=*) srun[-1]+=,$value ;;
    --runtime=*) environment+=("$option") is_container=yes ;;
    *) environment+=("$option") ;;
  esac
done
IFS= read -r -d '' command

# Sets $words to what starts the command, in its environment and on its nodes.
choose_words() {
  # shellcheck disable=SC2016
  local first='cd "$HPC_OWN_FOLDER"; ' name=run
  # shellcheck disable=SC2016
  [[ ! $on_each_node ]] || first+='eval "$(sh .hpc-workbench/ranks.sh)"; '
  if [[ $signal && $command != *trap*"$signal"* ]]; then first+="trap 'exit $UNFINISHED' $signal; " name=$OUR_SHELL; fi
  words=(bash -eo pipefail -c "$first$command" "$name")
  # shellcheck disable=SC2016
  [[ ! $is_container ]] || words=(sh -c 'command -v bash >/dev/null && exec "$@"; shift 3; exec sh -e "$@"' sh "${words[@]}")
  ((${#srun[@]})) || words=(bash "$lists/environment.sh" "${environment[@]}" -- "${words[@]}")
  [[ ! $on_each_node && ${#srun[@]} == 0 ]] || words=(srun --kill-on-bad-exit "${srun[@]}" "${words[@]}")
}

# Sets $status, which is $UNFINISHED if the time is up.
wait_for_command() {
  local deadline=''
  while kill -0 "$child" 2>/dev/null; do
    if [[ $is_warned && ! $deadline ]]; then
      # The rest of the notice is ours, to requeue the job.
      deadline=$((SECONDS + notice - (notice > 20 ? 10 : notice / 2)))
      ! pass_on_warning "$child" || was_heard=yes
    fi
    if [[ ! $deadline ]] || is_last_turn; then
      wait "$child"
    elif ((SECONDS < deadline)); then
      sleep 1
    else
      is_out_of_time=yes status=$UNFINISHED
      return
    fi
  done
  wait "$child"
  status=$?
}

# Usage: note_outcome STATUS. It outlasts Slurm's memory of the job.
note_outcome() { echo "$job $1 $SECONDS" >>"$lists/outcome"; end_usage "$1"; }

# So that a later run can tell whether they are still there. env passes by our stand-in for find.
note_results() {
  (cd -- "$own" && env PATH="${PATH//"$lists/bin:"/}" find . \( -name '.hpc-workbench*' -o -name __pycache__ \) -prune -o \
    -type f -newer "$lists/started" ! -name '*.out' ! -name '*.err' -print0 | tr '\0\n' '\n\0' | head -n 100000 | tr '\0\n' '\n\0') >"$lists/wrote"
}

# Usage: list_shared FORMAT. Prints the shared folders' entries, down to the depth that makes a short list.
# A folder whose entries are all in it has a second record, which ends in a slash.
# shellcheck disable=SC2317
list_shared() {
  local path depth listed=0 shared=()
  while IFS= read -r -d '' path; do shared+=("$path"); done <"$lists/always-linked"
  ((${#shared[@]})) || return 0
  for depth in 1 2 3 4; do
    timeout 2 find -L "${shared[@]}" -maxdepth "$depth" -name __pycache__ -prune -o -printf "%d %y $1\0" |
      head -c 300000 >"$lists/deeper"
    ((PIPESTATUS[0] <= 1 && $(wc -c <"$lists/deeper") < 300000)) || break
    mv -f -- "$lists/deeper" "$lists/listing" && listed=$depth
  done
  ((listed == 0)) || sed -z "/^$listed /!s|^. d \(.*\)|\1/\x00\1|; s/^. . //" "$lists/listing"
}

# Usage: note_listing NAME COMMAND... A sweep has one list for all.
note_listing() (
  cd -- "$HPC_PROJECT_FOLDER" || exit
  PATH=${PATH//"$lists/bin:"/}
  "${@:2}" >"$lists/seeing" && mv -f -- "$lists/seeing" "$launch/.hpc-workbench/$1"
) 2>/dev/null

# So that a later run can tell which of its inputs have been deleted.
# shellcheck disable=SC2317
list_inputs() {
  list_shared %p
  { sed -z 1d "$lists/copies-of-inputs" && cat "$lists/links"; } |
    while IFS= read -r -d '' path; do [[ ! -e $path ]] || printf '%s\0' "$path"; done
}

launch=$own
[[ ! -e $lists/job ]] || launch=${own%/*/*/*}
# So that a later run can tell what is new from what was replaced.
[[ -e $launch/.hpc-workbench/found ]] || note_listing found list_shared '%C@ %p'

# Steps get the sweep's values whatever the site exports, and from Slurm 22.05 on, their CPUs.
unset SLURM_EXPORT_ENV
[[ ! $SLURM_CPUS_PER_TASK ]] || export SRUN_CPUS_PER_TASK=${SRUN_CPUS_PER_TASK:-$SLURM_CPUS_PER_TASK}
export PYTHONUNBUFFERED=${PYTHONUNBUFFERED-1}
set_rendezvous
choose_words

is_warned='' was_heard='' is_out_of_time='' is_terminated=''
trap 'is_terminated=yes' TERM
((continues == 0)) || trap 'is_warned=yes' USR1
# Or Slurm itself would go on after a preemption, for ever.
((continues == 0)) || ! is_last_turn || scontrol update JobId="$job" Requeue=0 >/dev/null 2>&1
begin_usage
"${words[@]}" </dev/null &
child=$!
wait_for_command

# A program that has saved its state may exit with any status, and is not done.
if ((continues)) && { [[ ($was_heard || $is_out_of_time) && ! $is_terminated ]] || was_interrupted; }; then
  status=$UNFINISHED
  if is_last_turn; then
    say "this run is not done, and has used its $continues later turn$( ((continues == 1)) || echo s). Resubmit it to go on from here."
  else
    note_outcome unfinished
    # Slurm ends us. An exit before that would pass for the job's end.
    if requeue; then [[ $is_terminated ]] || sleep 60; exit "$status"; fi
  fi
elif [[ $is_terminated ]] && ((status == 0)); then
  status=143
fi
((status)) || { note_results; note_listing seen list_inputs; }
note_outcome "$status"
[[ ! -e $lists/job ]] || bash --norc -p "$lists/sweep.sh" close "$own"
exit "$status"
