#!/usr/bin/env bash
# Runs `kernelgate regress` as a Slurm job array, merges the shards in one more job, and exits with
# the verdict. Start it in the built project, on a file system that the nodes share.
#
#   KERNELGATE     the program (kernelgate)
#   REPORT         the folder for the merged report (build/report)
#   SHARD_OPTIONS  what sbatch is to ask for each shard (--gpus=1)
#
# sbatch reads SBATCH_PARTITION, SBATCH_ACCOUNT and the like itself.
set -euo pipefail

if [[ ! ${1-} =~ ^[1-9][0-9]*$ ]]; then
  echo "Usage: $0 COUNT [JUDGING OPTION...] [-- MEASURING OPTION...]" >&2
  echo "For example: $0 4 --threshold 2 -- --device cuda" >&2
  exit 2
fi
count=$1
shift
judging=()
while (($#)) && [[ $1 != -- ]]; do
  judging+=("$1")
  shift
done
measuring=("${@:2}")
read -ra resources <<<"${SHARD_OPTIONS---gpus=1}"
scripts=$(dirname "$0")

export KERNELGATE=${KERNELGATE:-kernelgate} REPORT=${REPORT:-build/report}
export CI=true # no baseline, or no GPU, is then an error
# A merge of no shard either refuses the folder, before any job is queued, or replaces an earlier
# verdict by the report of an error, whose files are then known to be ours.
mkdir -p "$REPORT"
if [[ $(ls "$REPORT") ]]; then
  refusal=$("$KERNELGATE" merge /dev/null --report "$REPORT" 2>&1) || true
  if [[ $refusal != *"/dev/null"* ]]; then
    echo "$refusal" >&2
    exit 2
  fi
  rm "$REPORT"/{index.html,summary.md,junit.xml,comparison.json,comparison.csv}
fi
# A new folder, so that an earlier run's shard cannot stand in for a lost one.
SHARDS=$(mktemp -d "$REPORT-shards.XXXXXX")
export SHARDS

jobs=$(sbatch --parsable --array="1-$count" --output="$SHARDS/%a.log" "${resources[@]}" \
  "$scripts/shard.sbatch" "$count" "${judging[@]}" "${measuring[@]}") || exit 2
array=${jobs%%;*}
echo "Submitted $count shards as job $array; their logs are in $SHARDS" >&2
trap 'scancel "$array"' INT TERM

status=0
sbatch --quiet --wait --dependency="afterany:$array" --output="$SHARDS/merge.log" \
  "$scripts/merge.sbatch" "${judging[@]}" || status=$?
if [[ ! -f $REPORT/comparison.json ]]; then
  echo "The merging job wrote no report; see $SHARDS/merge.log" >&2
  exit 2
fi
cat "$SHARDS/merge.log"
exit "$status"
