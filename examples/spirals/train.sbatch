#!/bin/bash
# troupe run examples/spirals/train.sbatch --upload examples/spirals
#SBATCH --job-name=spirals-sbatch
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=2
#SBATCH --time=15:00

head_node=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | head -n 1)

srun torchrun --nnodes "$SLURM_NNODES" --nproc_per_node 2 \
  --rdzv_id "$SLURM_JOB_ID" --rdzv_backend c10d --rdzv_endpoint "$head_node:${MASTER_PORT:-29500}" \
  train.py
