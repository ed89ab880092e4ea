# shellcheck shell=bash disable=SC2154,SC2016,SC2034
# Points what names the project's folder by its full path at the own folder: in the job's scripts and
# settings, its arguments and its variables.

readonly way=${own#"$project"/} quotes="[\"']*" tools='(/usr)?/bin/(cp|rsync|tar|find)'

# Makes records that end in NUL the alternatives of a regular expression.
any_of() { sed -z '/\n/d; s/[][\\.*^$+?(){}|#]/\\&/g; $!s/$/|/' | tr -d '\0' | grep -a . || printf '%s' '\a\a'; }

# To those that the laptop found, it adds the ones with ~ or a variable of the job's.
spellings() {
  local path name rest
  while IFS= read -r -d '' path; do
    path=${path%%+(/)}
    each "$path"
    [[ $path == /* ]] || continue
    for name in $(compgen -e); do
      [[ $name != @(PWD|OLDPWD|HPC_*|SLURM_*) && ${!name} == /?* && $path == "${!name%/}"/* ]] || continue
      rest=${path#"${!name%/}"}
      each "\$$name$rest" "\${$name}$rest" "\$$name\"$rest" "\${$name}\"$rest" "\$($name)$rest" "\$ENV{$name}$rest"
      [[ $name != HOME ]] || each "~$rest"
    done
  done <"$lists/spellings" | while IFS= read -r -d '' path; do
    each "$path" "${path// /\\ }" "${path// /\$ }" "${path/\/$USER\//\/\$USER\/}" "${path/\/$USER\//\/\$\{USER\}\/}"
  done | sort -zu
}

# Since sed can't look around, \a marks what is to be passed by: another own folder, or another host's.
path_rules() {
  local forms variables lone='^\$\{?\w+\}?$' end='([^[:alnum:]_.+@\a-]|$)'
  forms=$(spellings | grep -zvE "$lone" | any_of)
  variables=$(spellings | grep -zE "$lone" | any_of)
  cat <<END
/^[[:space:]]*#/b
s#($forms|$variables)(${quotes}[ /,]+$quotes(hpc-runs|frozen-copies)\b)#\1\a\2#g
s#((^|[[:space:]"'])([[:alnum:]_.-]+@)?[[:alnum:]_.-]+:)($forms)#&\a#g
s#($variables)$end#\${HPC_OWN_FOLDER}\2#g
:again; s#(^|[^[:alnum:]_/.-]|[[:space:]"'=]-[A-Za-z])($forms)$end#\1\2\a/$way\3#; t again
s#($forms|$variables)\a#\1#g
END
  # By its full path, a program would pass by tools.sh.
  [[ ! -e $lists/bin/cp ]] || cat <<END
s#((^|[;&|(="']|\b(then|do|time|srun))[[:space:]]*)$tools([[:space:]"']|\$)#\1\5\6#g
END
}

# Usage: shell_rules SCRIPT
shell_rules() {
  # Python must keep our hooks.
  cat <<END
s#PYTHONPATH(=[^[:space:]]*(PYTHONPATH|HPC_OWN_FOLDER))#PYTHONPATH\a\1#g
s#(^|[;&|(]|\b(export|env|then|do))[[:space:]]*PYTHONPATH=#&"\${HPC_OWN_FOLDER-}/.hpc-workbench/python":#g
s#PYTHONPATH\a#PYTHONPATH#g
/hpc-runtime/!s#(^|[[:space:];&|(])(/[[:alnum:]_./-]*/(apptainer|singularity)[[:space:]]+(-[a-z-]+ +)*(exec|run)\b)#\1hpc-runtime \2#g
END

  # An install must not tie an environment that other jobs use to this job's code.
  ! grep -qE '^[^#]*((-m|\buv) venv|\bvirtualenv|(conda|mamba) (env )?create)\b' -- "$1" || return 0
  cat <<END
s#(\bpip3?[[:space:]]+install\b[^;|&]*[[:space:]](-e|--editable)[ =])($quotes\.)#\1"\$(pwd -P | sed s,/$way,,)"/\3#
END
  [[ ! -L $own/.venv ]] || cat <<END
/--no-install-project/!s#\buv sync\b#& --inexact --no-install-project#g
/--no-root/!s#\bpoetry install\b#& --no-root#g
END
}

# Usage: pointed FILE COPY. Fails if that changes nothing.
pointed() {
  local rules=''
  if [[ $1 == *.@(sh|bash|zsh) ]] || head -n 1 -- "$1" | grep -qE '^#!.*\b(ba|da|k|z)?sh\b'; then
    rules=$(shell_rules "$1")
  fi
  sed -Ef "$lists/point.sed" -e "$rules" -- "$1" >"$2" && ! cmp -s -- "$1" "$2"
}

# Usage: replace_by DRAFT FILE. A copy of an input is from then on pruned and passed by, as code is.
replace_by() {
  # With its time kept, it passes neither for a result nor for new code.
  touch -r "$2" -- "$1" && chmod --reference="$2" -- "$1" && mv -fT -- "$1" "$2" || return
  sha256sum -- "$2" >>"$lists/sums"
  grep -qzFx -- "$2" "$lists/files" || each "$2" >>"$lists/files"
}

# Usage: copies_in LIST...
copies_in() { (($# == 0)) || sed -sz '1d; \|/\.git/|d' "$@" 2>/dev/null; }

# What CMake, Meson or configure wrote names the folder that it ran in, which may be another job's.
point_builds() {
  local path draft=$lists/draft trees
  trees=$(copies_in "$lists"/copies-* | sed -zEn 's#/(CMakeCache\.txt|build\.ninja|config\.status)$##p' |
    sed -z 's#^\.$#./CMakeFiles\x00./CMakeCache.txt\x00./build.ninja\x00./Makefile#' | any_of)
  [[ $trees != '\a\a' ]] || return 0
  while IFS= read -r -d '' path; do
    [[ ! -L $path ]] || continue
    sed -Ee 's#/hpc-runs/[0-9T-]{18}[0-9a-f]{4}(/hpc-points/[^/]+/[0-9]+)?##g' -f "$lists/point.sed" -- "$path" >"$draft" &&
      replace_by "$draft" "$path" || return
    # A program has the path of its libraries in it, so make must link it again.
    [[ $path != */link.txt ]] || touch -d '1 second ago' -- "$path"
  done < <(copies_in "$lists"/copies-* | grep -zE "^($trees)(/|\$)" | sort -zu | xargs -0r grep -lsIZE "$(spellings | any_of)" --)
}

# Objects among the inputs were built from the project's code. Where the job's differs, it must look
# newer than they are, or make would keep them.
outdate_objects() {
  copies_in "$lists/copies-of-inputs" | grep -qzE '\.(o|obj|mod)$' || return 0
  (cd -- "$project" && sha256sum --quiet -c "$lists/sums" 2>/dev/null) | sed -n 's/: FAILED.*//p' | xargs -rd '\n' touch -c --
}

point_code() {
  local path draft=$lists/draft kinds="$programs|$settings"'|\.(cmake|nml|inp?|par)$|/cmakelists\.txt$|/[^./]*$'
  cd -- "$own" && path_rules >"$lists/point.sed" && outdate_objects && point_builds || return
  while IFS= read -r -d '' path; do
    [[ -L $path ]] || ! pointed "$path" "$draft" || replace_by "$draft" "$path" || return
  done < <(
    {
      grep -ziE "$kinds|\.json\$" "$lists/files"
      copies_in "$lists/copies-of-inputs" | grep -ziE "$kinds|${named_as_settings}[^/]*json\$"
    } | sort -zu | xargs -0r grep -lsIZE "$(spellings | any_of)|$tools|PYTHONPATH=|/(apptainer|singularity) |\\b(pip3?|uv|poetry) " --
  )
  touch -- "$lists/sums"
}

quoted() { sed -z "s/'/'\\\\''/g; s/^/ '/; s/\$/'/" | tr -d '\0'; }

pointed_words() { each "$@" | sed -zEf "$lists/point.sed"; }

# The job's variables that may name the project's folder, as NAME=VALUE.
variables() {
  local name
  for name in $(compgen -e); do
    [[ $name == @(_|HOME|PWD|OLDPWD|HPC_*|SLURM_*) || ${!name} != */"${project##*/}"* ]] || each "$name=${!name}"
  done
}

# An argument or a variable may name an earlier job's result, to read it or to write there.
# With a copy it can do both, and harms no other job.
give_what_is_named() {
  local word path file files words=("${arguments[@]}") list=$lists/copies-of-inputs
  while IFS= read -r -d '' word; do words+=("$word"); done < <(variables)
  skipped=()
  skip_all_in "$lists/left-out"
  cd -- "$project" || return
  while IFS= read -r -d '' word; do
    path=./${word#*/"$way"/} && path=${path%%+(/)} files=()
    [[ $word == */"$way"/* && -e $path && ! -e $own/$path ]] || continue
    # What has appeared since the submit can't have been meant.
    is_skipped "$path" || continue
    if ! can_copy "$path/" 2>/dev/null; then
      say "${path#./} has other jobs' results, and is too large to copy. If it is a data set, select it in Choose Shared Inputs and resubmit."
      return 1
    elif [[ -f $path ]]; then
      cp -aL --reflink=auto --parents -t "$own" -- "$path" && each "$path" >>"$list" || return
    else
      while IFS= read -r -d '' file; do files+=("$file"); done < <(find -H "$path" -mindepth 1 \( ! -type d -o -empty \) -print0)
      mkdir -p -- "$own/$path" && job='' copy_results "${files[@]}" || return
    fi
    say "this job has its own copy of ${path#./}, so that it can't change other jobs' results."
  done < <(pointed_words "${words[@]}")
}

# Usage: print_steps BATCH_SCRIPT ARGUMENT...
print_steps() {
  local name copy interpreter draft=$lists/draft.$HOSTNAME.$$
  echo "set --$(pointed_words "${@:2}" | quoted)"
  while IFS= read -r -d '' name; do echo "export$(pointed_words "$name" | quoted)"; done < <(variables)
  start_folder=$(by_own_path "$start_folder")
  # Any job starts in the project's folder if its script runs in a container whose EDF says so.
  if [[ $start_folder/ == "$project"/* && $start_folder/ != "$own"/* ]] &&
    { is_spare || [[ -d $own${start_folder#"$project"} ]]; }; then
    echo "cd$(each "$own${start_folder#"$project"}" | quoted) || exit"
  fi
  if is_spare && [[ $SLURM_SUBMIT_DIR/ == "$project"/* && $SLURM_SUBMIT_DIR/ != "$own"/* ]]; then
    echo "export$(each "SLURM_SUBMIT_DIR=$own${SLURM_SUBMIT_DIR#"$project"}" | quoted)"
  fi
  echo "export$(each "HPC_PROJECT_FOLDER=$project" "HPC_OWN_FOLDER=$own" "HPC_WATCHED=$SLURM_JOB_ID" | quoted)"

  # Slurm's copy stays as the user wrote it. The one that takes over finds nothing more to change.
  if [[ -f $1 && $1 != "$lists"/* ]] && pointed "$1" "$draft"; then
    copy=$lists/script-$(sha256sum <"$draft" | cut -c 1-8)
    mv -fT -- "$draft" "$copy" || return
    read -ra interpreter < <(sed -n '1s/^#!//p' -- "$copy")
    echo "exec$(each "${interpreter[@]}" "$copy" | quoted) \"\$@\""
  fi
  rm -f -- "$draft"
}
