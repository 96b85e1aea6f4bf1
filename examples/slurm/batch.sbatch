#!/bin/sh
# One shard of `kawara batch` for each task of a Slurm job array. The arguments are those of `kawara batch`:
#
#     sbatch --array=1-32 batch.sbatch models -o pictures --size 512
#
# All tasks must see the same models and the same output folder. After a time limit or a lost node, submit it again
# with any number of tasks: what is finished is kept. To repeat only some tasks, give the first count too:
#
#     SHARDS=32 sbatch --array=7,19 batch.sbatch models -o pictures --size 512
#
# KAWARA names the program, if it is not on the PATH.
#SBATCH --job-name=kawara
#SBATCH --array=1-8
#SBATCH --cpus-per-task=4
#SBATCH --output=kawara-%A-%a.log
set -eu

if [ -z "${SHARDS:-}" ] && [ "$SLURM_ARRAY_TASK_MIN-$SLURM_ARRAY_TASK_MAX" != "1-$SLURM_ARRAY_TASK_COUNT" ]; then
    echo "give --array=1-N, or set SHARDS; otherwise some models would be left out" >&2
    exit 2
fi
exec "${KAWARA:-kawara}" batch --shard "$SLURM_ARRAY_TASK_ID/${SHARDS:-$SLURM_ARRAY_TASK_COUNT}" \
    --threads "${SLURM_CPUS_PER_TASK:-1}" "$@"
