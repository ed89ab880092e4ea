#!/bin/bash
# shellcheck source-path=SCRIPTDIR
# Usage: prepare.sh PROJECT OWN_FOLDER BATCH_SCRIPT ARGUMENT...
#
# Runs as a job starts, and finishes its own folder. Prints the lines of sh that take the job there,
# or nothing if the folder is a spare that it doesn't need. Descriptor 9 is the job's output.
# hpc_pid is the process of the job's script. With hpc_only_results there is no job, as for a debugger.
# The lists beside it have records that end in NUL, and paths that start with "./".
shopt -s nullglob dotglob extglob
export LC_ALL=C
# A job may be submitted by another, whose tools.sh it then has on its path.
PATH=$(tr : '\n' <<<"$PATH" | grep -v '/\.hpc-workbench/bin$' | paste -sd :)
readonly project=$1 own=$2 lists=$2/.hpc-workbench batch_script=$3
start_folder=$(pwd -P) arguments=("${@:4}")
readonly programs='\.(py|pyx|r|jl|m|sh|bash|zsh|sbatch|slurm|job|pl|lua|c|cc|cpp|cu|h|hpp|f|f90|rs|go|java|js|ts|smk|nf|mk)$|/(makefile|snakefile)$'
readonly settings='\.(toml|cfg|conf|config|ini|ya?ml|env)$'

say() { echo "HPC Workbench: $*" >&2; }
each() { (($# == 0)) || printf '%s\0' "$@"; }

declare -A skipped=()
skip_all_in() {
  local path
  if [[ -e $1 ]]; then while IFS= read -r -d '' path; do skipped[$path]=1; done <"$1"; fi
}

# Whether a path or a folder around it is skipped.
is_skipped() {
  local path=$1
  until [[ ${skipped[$path]} ]]; do
    [[ $path == */* ]] && path=${path%/*} || return
  done
}

source ../copies.sh
source ../first.sh
source ./jobTimes.sh
source ./writer.sh
source ./guard.sh
source ./spare.sh
source ./rivals.sh
source ./deletes.sh
source ./inherit.sh
source ./newInputs.sh
source ./mounts.sh
source ./point.sh
source ./watch.sh

# A purge may have taken files while the job waited, and then the project's will do if they are the same.
check_code() {
  local path fault missing=()
  cd -- "$own" || return
  [[ ! -e $lists/inherited ]] || return 0
  if [[ ! -e $lists/files || ! -e $lists/sums ]]; then
    say "a purge or a delete has taken the list of this job's code. Resubmit the job with the same code."
    return 1
  fi
  while IFS= read -r -d '' path; do [[ -e $path ]] || missing+=("$path"); done <"$lists/files"
  [[ ${missing[0]} || $(find_each -newercm "$lists/sums" -printf . <"$lists/files") ]] || return 0
  (cd -- "$project" && each "${missing[@]}" | xargs -0r cp -p --parents -t "$own" -- 2>/dev/null)
  fault=$(sha256sum --quiet -c "$lists/sums" 2>/dev/null | sed -n '1{s|^\\\?\./||; s|: FAILED.*||; p}')
  [[ $fault ]] || return 0
  each "${missing[@]}" | xargs -0r rm -f --
  say "$fault has been changed or deleted in $own. Resubmit the job with the same code."
  return 1
}

# A site's Python module may hide our sitecustomize, so each of the project's packages has a hook too.
hook_python() {
  local package hook=$'import _hpc_workbench\n\n_hpc_workbench.give_way(__name__)'
  mkdir -p -- "$lists/python" && cp -- "$lists/redirect.py" "$lists/python/_hpc_workbench.py" || return
  echo "$hook" >"$lists/python/sitecustomize.py"
  while IFS= read -r -d '' package; do
    [[ -e $own/${package%/*}/__init__.py ]] && continue
    mkdir -p -- "$lists/python/${package##*/}" && echo "$hook" >"$lists/python/${package##*/}/__init__.py" || return
  done < <(sed -zn 's|^\(\./.*\)/__init__\.py$|\1|p' "$lists/files")
}

# Apptainer is not there yet if a module brings it, and a script that looks for it first must not
# find our stand-in.
hook_apptainer() {
  local name
  mkdir -p -- "$lists/runtimes" && chmod u+x -- "$lists/apptainer.sh" && ln -sf ../apptainer.sh "$lists/bin/hpc-runtime" || return
  for name in apptainer singularity; do
    ln -sf ../apptainer.sh "$lists/runtimes/$name" || return
    type -P "$name" >/dev/null || { code_has "\b(module|ml) .*$name" && ! code_has "\b(command -v|which|type|hash) .*$name"; } || continue
    ln -sf ../apptainer.sh "$lists/bin/$name" || return
  done
}

code_has() { [[ $(cd -- "$own" && grep -ziE "$programs" "$lists/files" | xargs -0r grep -lsiIE -e "$1" --) ]]; }

# A link to what is a link in the project's folder too behaves as that does, and needs no help.
hook_tools() {
  local path name names=()
  while IFS= read -r -d '' path; do
    [[ ! -L $own/$path || -L $project/$path ]] || each "$path"
  done <"$lists/links" >"$lists/stand-ins"
  [[ ! -s $lists/stand-ins ]] || names+=(cp find rsync tar)
  if is_spare; then
    names+=(scontrol)
    printf '%s\n' "s#\b(Command|WorkDir)=($(any_of <"$lists/spellings"))(/|\$)#\1=\2/$way\3#" >"$lists/scontrol.sed"
  fi
  mkdir -p -- "$lists/bin" && chmod u+x -- "$lists/tools.sh" || return
  for name in "${names[@]}"; do
    ! type -P "$name" >/dev/null || ln -sf ../tools.sh "$lists/bin/$name" || return
  done
  hook_apptainer || return
  type -P srun >/dev/null || return 0
  chmod u+x -- "$lists/srun.sh" && ln -sf ../srun.sh "$lists/bin/srun"
}

# A command may be a link into the project, as after "ln -s ~/project/fit.sh ~/bin/fit".
hook_commands() {
  local folders link target real
  IFS=: read -ra folders <<<"$PATH"
  real=$(realpath -- "$project")
  while IFS= read -r -d '' link; do
    target=$(realpath -qe -- "$link")
    [[ $target == "$real"/* ]] || continue
    target=$own${target#"$real"}
    [[ -x $target && ! $target -ef $link && $(type -P -- "${link##*/}") == "$link" ]] || continue
    ln -sfT -- "$target" "$lists/bin/${link##*/}" || return
  done < <(
    each "${folders[@]}" | grep -z ^/ | find_each -user "$UID" -print0 |
      xargs -0rI{} find -H {} -maxdepth 1 -type l -lname '*/*' -print0
  )
}

# What hpc.toml calls shared may be for this job to make. A name with an ending is taken for a file.
link_shared() {
  local path
  while IFS= read -r -d '' path; do
    [[ -e $project/$path || -L $project/$path ]] || [[ ${path##*/} == ?*.[a-z]* ]] || mkdir -p -- "$project/$path" || return
    [[ ! -e $own/$path && ! -L $own/$path ]] || continue
    mkdir -p -- "$own/${path%/*}" "$project/${path%/*}" && ln -sT -- "$project/${path#./}" "$own/$path" && each "$path" >>"$lists/links" || return
  done <"$lists/always-linked"
}

finish_folder() {
  if is_spare; then
    unpack_code && link_shared && inherit_from_all && give_the_rest
  else
    check_code && { [[ -e $lists/started ]] || drop_gone_inputs "$project"; } && link_shared && inherit_from_all && take_new_inputs
  fi || return
  hook_tools && { [[ -e $lists/started ]] || { follow_mounts && hook_python && hook_commands && point_code && give_what_is_named && list_borrowed; }; } || return
  [[ -e $lists/inherited ]] || : >"$lists/inherited"
  : >"$lists/started"
}

stop_if_done() { [[ ! -e $lists/started || -e $lists/for-each-task ]] || exit 0; }

# An array's tasks start together. Not every file system has flock, and all have mkdir.
finish_once() (
  until stop_if_done && refusal=$(mkdir -- "$lists/lock" 2>&1); do
    [[ $refusal == *'File exists'* ]] || { say "$refusal" && exit 1; }
    # Its holder keeps it fresh, unless it was killed.
    find "$lists/lock" -maxdepth 0 -mmin +2 -delete 2>/dev/null
    sleep 0.2
  done
  exec 3> >(while read -rt 20 || (($? > 128)); do touch -c -- "$lists/lock"; done)
  trap 'rmdir -- "$lists/lock"' EXIT
  stop_if_done
  finish_folder
)

if [[ ${hpc_only_results-} ]]; then
  link_shared && inherit_from_all && : >>"$lists/inherited"
  exit
fi
if is_spare && [[ ! -e $lists/inherited ]] && can_stay >&2; then
  start_watching edits
  exit 0
fi
finish_once >&2 || exit
if is_spare && [[ ${HPC_OWN_FOLDER-} != "$own" ]]; then
  say "$(<"$lists/reason"), so this job runs the submitted code in $own"
fi
start_watching processes
print_steps "${@:3}"
