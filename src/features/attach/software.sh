#!/bin/bash
# Prints what kinds of environment the cluster offers, as KIND=VALUE records that end in a NUL.

if [[ $MODULESHOME$LMOD_CMD ]]; then printf 'modules=\0'; fi
for program in "$CONDA_EXE" conda "$MAMBA_EXE" mamba micromamba; do
  if program=$(type -P -- "$program"); then printf 'condaProgram=%s\0' "$program"; fi
done
while IFS= read -r prefix; do
  if [[ -d $prefix/conda-meta ]]; then printf 'conda=%s\0' "$prefix"; fi
done < <(cat ~/.conda/environments.txt 2>/dev/null)
for config in ~/{.,.[^.]*,*,.virtualenvs/*,venvs/*,envs/*}/pyvenv.cfg; do
  if [[ -f $config ]]; then printf 'venv=%s\0' "${config%/*}"; fi
done
# Plugins add their options to this list.
case $(srun --help 2>&1) in
*--environment*) printf 'edf=\0' ;;
*--container-image*) printf 'pyxis=\0' ;;
esac
