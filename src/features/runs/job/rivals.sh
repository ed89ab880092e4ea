# shellcheck shell=bash disable=SC2154,SC2004
# Two dependencies in different folders may each have written a file of the same name. By hand that
# would be both jobs' lines, or the last one's. We can't tell which, so the job gets each by a new name.

# By path, "JOB FOLDER" of the last that wrote it. By job, the ends of the chains that it is part of.
declare -A writers=() split=() chains=()

read_chains() {
  local job ends
  [[ ! -e $lists/chains ]] || while read -r job ends; do chains[$job]=$ends; done <"$lists/chains"
}

# Usage: is_rival PATH OTHER_JOB OTHER_FOLDER. One job of a chain has seen the other's file.
is_rival() {
  local end
  [[ $2 && ${chains[$job]} && $3 != "$PWD" && -f $1 && ! -L $1 ]] || return
  for end in ${chains[$job]}; do [[ " ${chains[$2]} " != *" $end "* ]] || return; done
  ! cmp -s -- "$1" "$3/$1"
}

# Usage: link_for PATH JOB FOLDER
link_for() {
  local name=$1.job-$2
  [[ ${1##*/} != ?*.* ]] || name=${1%.*}.job-$2.${1##*.}
  ln -sfT -- "$3/${1#./}" "$own/$name" && each "$name" >>"$lists/links"
}

# Usage: keep_apart PATH, in a dependency's folder. Fails if the file is to be copied as usual.
keep_apart() {
  local other=${writers[$1]%% *} folder=${writers[$1]#* }
  # It only has a copy of an earlier job's.
  [[ $1 -nt .hpc-workbench/inherited ]] || { [[ ${split[$1]} ]]; return; }
  writers[$1]="$job $PWD"
  if [[ ! ${split[$1]} ]]; then
    is_rival "$1" "$other" "$folder" || return
    split[$1]=1
    rm -f -- "$own/$1" && link_for "$1" "$other" "$folder" || exit
    ((${#split[@]} > 5)) ||
      say "jobs $other and $job each wrote their own ${1#./}. This job has them under names with .job-$other and .job-$job."
  fi
  link_for "$1" "$job" "$PWD" || exit
}
