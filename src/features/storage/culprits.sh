#!/bin/bash
# Prints "KIND REAL_PATH" and a NUL for each folder that programs fill and can fill again.
shopt -s nullglob
cache=${XDG_CACHE_HOME:-$HOME/.cache}

report() {
  local folder
  for folder in "${@:2}"; do
    if [[ $folder == /* && -d $folder ]]; then printf '%s ' "$1" && realpath -z -- "$folder"; fi
  done
}

# A variable may name a folder that holds other things too, so only the program's own parts count.
for root in ~/.{apptainer,singularity} "$APPTAINER_CACHEDIR" "$SINGULARITY_CACHEDIR"; do
  if [[ $root && -d $root/cache/blob ]]; then report apptainer "$root/cache"; fi
done
for root in "$cache/pip" "$PIP_CACHE_DIR"; do
  if [[ $root ]]; then report pip "$root"/{http,http-v2,wheels}; fi
done
IFS=, read -r -a roots <<<"$CONDA_PKGS_DIRS"
for root in ~/{.conda,.mamba,micromamba,{ana,mini}conda{,3},{mini,mamba}forge{,3}}/pkgs "${roots[@]}"; do
  if [[ -e $root/urls.txt ]]; then report conda "$root"; fi
done
# Beside the models lies the user's token.
for root in "$cache/huggingface" "$HF_HOME"; do
  if [[ $root ]]; then report huggingface "$root"/hub/{models,datasets}--* "$root/xet"; fi
done
if [[ $HF_HUB_CACHE ]]; then report huggingface "$HF_HUB_CACHE"/{models,datasets}--*; fi

for root in ~/.{vscode,vscodium,cursor}-server{,-insiders}; do
  servers=("$root"/bin/*[0-9a-f][0-9a-f][0-9a-f][0-9a-f] "$root"/cli/servers/{Stable,Insiders}-*)
  newest=${servers[0]}
  for server in "${servers[@]}"; do
    if [[ $server -nt $newest ]]; then newest=$server; fi
  done
  for server in "${servers[@]}"; do
    # On its input, the path is not in grep's own command line.
    # shellcheck disable=SC2062
    if [[ $server != "$newest" ]] && ! printf '%s/' "$server" | grep -qsF -f - /proc/[0-9]*/cmdline; then
      report server "$server"
    fi
  done
done
