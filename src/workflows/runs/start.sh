# shellcheck shell=sh
# A job in an own folder reads this before its first command, in whichever shell it has.
# It is given HPC_PROJECT_FOLDER and HPC_OWN_FOLDER.

bash --norc -p "$HPC_OWN_FOLDER/.hpc-workbench/link.sh" "$HPC_PROJECT_FOLDER" "$HPC_OWN_FOLDER" || exit

# It has hooks that import redirect.py.
export PYTHONPATH="$HPC_OWN_FOLDER/.hpc-workbench/python${PYTHONPATH:+:$PYTHONPATH}"
if [ "${SLURM_EXPORT_ENV-}" = NONE ]; then
  export SLURM_EXPORT_ENV=HPC_PROJECT_FOLDER,HPC_OWN_FOLDER,PYTHONPATH
fi

# uv would point the project's environment at this folder, for all other jobs too.
if [ -L "$HPC_OWN_FOLDER/.venv" ]; then export UV_NO_SYNC=1; fi

# A cd that ends among the project's code, by its full path or through a link, goes on to the job's.
hpc_stay() {
  set -- "$(pwd -P)/"
  case $1 in "$HPC_PROJECT_FOLDER"/*) ;; *) return 0 ;; esac
  set -- "$HPC_OWN_FOLDER/${1#"$HPC_PROJECT_FOLDER"/}" "${OLDPWD-}"
  # A linked input leads back to where we are.
  [ -d "$1" ] && [ "$(realpath -- "$1")" != "$(pwd -P)" ] || return 0
  hpc_builtin cd "$1" && OLDPWD=$2
}
# shellcheck disable=SC3044
hpc_builtin() { if [ "${ZSH_VERSION-}" ]; then builtin "$@"; else command "$@"; fi; }
cd() { hpc_builtin cd "$@" && hpc_stay; }
pushd() { hpc_builtin pushd "$@" && hpc_stay; }
# shellcheck disable=SC3045
if [ "${BASH_VERSION-}" ]; then export -f cd pushd hpc_builtin hpc_stay; fi
