#!/usr/bin/env bash
#SBATCH --job-name=kernelgate-shard
#SBATCH --time=30
# One task of the array that submit.sh starts. Arguments: COUNT [OPTION...]
exec "$KERNELGATE" regress "${@:2}" --shard "$SLURM_ARRAY_TASK_ID/$1" \
  -o "$SHARDS/$SLURM_ARRAY_TASK_ID"
