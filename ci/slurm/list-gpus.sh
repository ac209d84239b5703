#!/usr/bin/env bash
# Writes to FILE the compute capability of the GPUs that a shard would get, such as 9.0, by a short
# job. It reads SHARD_OPTIONS as submit.sh does.
set -euo pipefail

file=${1:?Usage: $0 FILE}
read -ra resources <<<"${SHARD_OPTIONS---gpus=1}"
mkdir -p "$(dirname "$file")"
if [[ -e $file ]] && grep -qvE '^[0-9]+\.[0-9]$' "$file"; then
  echo "$file: would be replaced, but it is no list of GPUs; move it away, or name another" >&2
  exit 2
fi
rm -f "$file"

echo "Asking a Slurm job which GPU to build for; CUDA_ARCH=90, for example, skips this" >&2
if ! sbatch --quiet --wait --job-name=kernelgate-gpus --time=2 "${resources[@]}" --output="$file" \
  --wrap='nvidia-smi --query-gpu=compute_cap --format=csv,noheader' >/dev/null ||
  ! grep -qsE '^[0-9]+\.[0-9]$' "$file"; then
  [[ ! -f $file ]] || cat "$file" >&2
  rm -f "$file"
  echo "The job found no GPU. Check SHARD_OPTIONS, name the GPU with CUDA_ARCH, or set DEVICE=cpu" >&2
  exit 2
fi
