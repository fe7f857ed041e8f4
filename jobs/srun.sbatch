#!/bin/bash
# One rank for each GPU, started by srun. Shortly before the time limit the run stops cleanly and
# the job is queued again. Change the sizes here or on sbatch's command line:
#
#     sbatch --nodes=4 srun.sbatch JOB.toml [OPTION...]
#
# GPUCAMPAIGN names the program if it is not on PATH.
#
#SBATCH --job-name=gpucampaign
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=8
#SBATCH --gpus-per-node=8
#SBATCH --exclusive
#SBATCH --time=30
#SBATCH --signal=B:USR1@90
#SBATCH --requeue
#SBATCH --open-mode=append

set -u
job=${1:?usage: sbatch srun.sbatch JOB.toml [OPTION...]}
shift

# The job id outlasts a requeue, so --resume starts the first time and continues after that.
srun --mpi=pmix --cpu-bind=none "${GPUCAMPAIGN:-gpucampaign}" "$job" \
    -o 'results/{name}-{jobid}.h5' --resume "$@" &
launcher=$!

trap 'out_of_time=yes; kill -USR1 "$launcher"' USR1
wait "$launcher"
status=$?
if [[ -v out_of_time ]]; then
    # A launcher that hangs must not cost the requeue. The journal survives this.
    (sleep 60 && kill -KILL "$launcher") &
    wait "$launcher"
    status=$?
    if ((status >= 3 && ${SLURM_RESTART_COUNT:-0} < 20)); then
        scontrol requeue "$SLURM_JOB_ID"
    fi
fi
exit "$status"
