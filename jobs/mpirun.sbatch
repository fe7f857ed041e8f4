#!/bin/bash
# One rank for each GPU, started by mpirun. Shortly before the time limit the run stops cleanly and
# the job is queued again. Change the sizes here or on sbatch's command line:
#
#     sbatch --nodes=4 mpirun.sbatch JOB.toml [OPTION...]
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
job=${1:?usage: sbatch mpirun.sbatch JOB.toml [OPTION...]}
shift

# Or mpirun loads the OpenCL drivers through hwloc, and one that is built on LLVM swallows SIGUSR1.
export HWLOC_COMPONENTS=-opencl

# The job id outlasts a requeue, so --resume starts the first time and continues after that.
mpirun --bind-to none "${GPUCAMPAIGN:-gpucampaign}" "$job" \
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
