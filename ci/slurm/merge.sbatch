#!/usr/bin/env bash
#SBATCH --job-name=kernelgate-merge
#SBATCH --time=10
# Runs however the array ended: a shard that left no results is an error here.
exec "$KERNELGATE" merge "$SHARDS"/*/results.json --report "$REPORT" "$@"
