# shellcheck shell=bash source-path=SCRIPTDIR disable=SC2030,SC2031
# What sshd runs for each session. By itself it would pass on none of the job's variables.

# Saves our variables, or those in a process's environ file.
write_session_environment() (
  umask 077
  if [[ $1 ]]; then
    # shellcheck disable=SC2046
    export -n $(compgen -e)
    while IFS= read -r -d '' variable; do export "${variable?}"; done <"$1" 2>/dev/null
  fi
  # These describe a session, and sshd sets its own.
  unset "${!SSH_@}" DISPLAY OLDPWD PWD SHLVL TERM HPC_WORKBENCH_HELPER
  # The step that holds a container is a launcher, and the user's steps are not.
  unset SLURM_EXTERNAL_LAUNCHER
  # Left by a site's SBATCH_EXPORT=none, it would keep the environment from an srun in a terminal.
  if [[ ${SLURM_EXPORT_ENV^^} == NONE ]]; then unset SLURM_EXPORT_ENV; fi
  export HPC_WORKBENCH_SESSION=$HPC_STATE XDG_RUNTIME_DIR=$HPC_STATE/run
  # Stops the editor from asking a login shell for a PATH, which on Debian would replace ours.
  export VSCODE_CLI=1
  {
    if [[ ! $HPC_RUNTIME ]]; then wrap_slurm; fi
    export -p
    export -pf
  } >"$HPC_STATE/environment.sh"
)

# For sbatch, bash also gets a function, which no change of PATH undoes. One for srun would keep
# the signals from it.
# shellcheck disable=SC2317,SC2329
wrap_slurm() {
  # What is in our folder exists on this node alone, and only for as long as this job.
  hpc_exec_without_hooks() {
    local words=("$@")
    if [[ ${HPC_WORKBENCH_HOOKS-} ]]; then
      words=("${@//"$HPC_WORKBENCH_HOOKS"\/bin\//}")
      [[ $SHELL != "$HPC_WORKBENCH_HOOKS"/* ]] || SHELL=$HPC_WORKBENCH_SHELL
      [[ ${BASH_ENV-} != "$HPC_WORKBENCH_HOOKS"/* ]] || BASH_ENV=$HPC_WORKBENCH_BASH_ENV
      [[ ${BASH_ENV-} ]] || unset BASH_ENV
      [[ ${ZDOTDIR-} != "$HPC_WORKBENCH_HOOKS" ]] || ZDOTDIR=$HPC_WORKBENCH_ZDOTDIR
      [[ ${ZDOTDIR-} ]] || unset ZDOTDIR
      [[ ! ${XDG_DATA_DIRS-} ]] || XDG_DATA_DIRS=${XDG_DATA_DIRS//"$HPC_WORKBENCH_HOOKS:"/}
      unset PROMPT_COMMAND VSCODE_PATH_PREFIX HPC_WORKBENCH_{HOOKS,SHELL,BASH_ENV,ZDOTDIR,PROMPT}
    fi
    while [[ $PATH =~ /tmp/hpc-workbench\.[^:]*: ]]; do PATH=${PATH/"${BASH_REMATCH[0]}"/}; done
    exec "${words[@]}"
  }
  # A job that is submitted from a session would inherit this job's memory, CPUs and GPUs, and its
  # srun would ask for them.
  sbatch() (
    for name in "${!SLURM@}" "${!_SLURM@}"; do
      [[ $name =~ ^SLURM_(CONF.*|ACCOUNT|CLUSTERS|EXPORT_ENV|JWT|TIME_FORMAT)$ ]] || unset "$name"
    done
    unset {CUDA,ROCR,HIP}_VISIBLE_DEVICES GPU_DEVICE_ORDINAL ZE_AFFINITY_MASK SRUN_CPUS_PER_TASK \
      TMPDIR XDG_RUNTIME_DIR HPC_WORKBENCH_SESSION VSCODE_CLI
    unset -f sbatch
    export -fn hpc_exec_without_hooks
    hpc_exec_without_hooks sbatch "$@"
  )
  export -f hpc_exec_without_hooks sbatch
  mkdir -p "$HPC_STATE/bin"
  printf '#!%s\n%s\nsbatch "$@"\n' "$BASH" "$(declare -f hpc_exec_without_hooks sbatch)" >"$HPC_STATE/bin/sbatch"
  printf '#!%s\n%s\nhpc_exec_without_hooks srun "$@"\n' "$BASH" "$(declare -f hpc_exec_without_hooks)" >"$HPC_STATE/bin/srun"
  chmod +x "$HPC_STATE"/bin/{sbatch,srun}
  PATH=$HPC_STATE/bin:$PATH
}

start_shell() {
  source ./shell.sh
}

# Cursor and VSCodium ask for a login shell to start their servers. The job has had its login, and
# another could undo its modules or start a different shell.
drop_editors_login() {
  case $SSH_ORIGINAL_COMMAND in
  'bash --login -c bash') SSH_ORIGINAL_COMMAND=bash ;;
  'echo '*' | base64 -d | bash -l') SSH_ORIGINAL_COMMAND=${SSH_ORIGINAL_COMMAND% -l} ;;
  esac
}

# For a session that names its shell by its path.
choose_stand_in() {
  [[ $SSH_ORIGINAL_COMMAND =~ ^(exec\ )?((/usr)?/bin/(bash|sh|zsh|tcsh|csh))(\ .*)?$ ]] || return 0
  local stand_in=$HPC_STATE/hooks/bin/${BASH_REMATCH[4]}
  [[ ! -x $stand_in ]] ||
    SSH_ORIGINAL_COMMAND="${BASH_REMATCH[1]}$stand_in --in-place-of ${BASH_REMATCH[2]}${BASH_REMATCH[5]}"
}

# On a Linux laptop, the editor swaps $SHELL for the path in /etc/shells that has the same name. So
# for a shell that has no hook, its server gets a name that is in no such list.
name_shell_for_editor() {
  [[ ! -t 0 && $SSH_ORIGINAL_COMMAND =~ ^(|bash|sh|.*\|\ bash)$ ]] || return 0
  [[ ! -x ${SHELL%/*}/job-${SHELL##*/} ]] || SHELL=${SHELL%/*}/job-${SHELL##*/}
}

# Neither starts a login shell, for the same reason.
run_on_node() {
  # shellcheck source=/dev/null
  source "$HPC_STATE/environment.sh"
  keep_path "$HPC_STATE/hooks"
  local shell=${SHELL:-bash}
  name_shell_for_editor
  exec "$shell" ${SSH_ORIGINAL_COMMAND:+-c "$SSH_ORIGINAL_COMMAND"}
}

run_in_container() {
  # An image seldom has the programs that copy files.
  if [[ $SSH_ORIGINAL_COMMAND =~ ^(/[^\ ]*/sftp-server|scp(\ -[a-z]+)*\ -[a-z]*[ft]|rsync\ --server)( |$) ]]; then
    exec "${SHELL:-bash}" -c "$SSH_ORIGINAL_COMMAND"
  fi
  # shellcheck source=/dev/null
  source "$HPC_STATE/environment.sh"
  exec "${HPC_JOIN[@]}" /bin/sh -c "$(declare -f keep_path start_shell); keep_path \"\$1\"; start_shell \"\$2\"" \
    sh "$HPC_STATE/hooks" "$SSH_ORIGINAL_COMMAND"
}

write_session_script() {
  mkdir -m 700 "$HPC_STATE/run" && write_path_hooks "$HPC_STATE/hooks" && {
    declare -p HPC_STATE HPC_JOIN
    declare -f keep_path start_shell drop_editors_login choose_stand_in name_shell_for_editor \
      run_on_node run_in_container
    echo 'drop_editors_login; choose_stand_in'
    if [[ $HPC_RUNTIME ]]; then echo run_in_container; else echo run_on_node; fi
  } >"$HPC_STATE/session.sh"
}
