#!/bin/bash
#SBATCH -N 2 --gres=gpu:a100:2 -t 1-0 -a 0-3%2 -x n[1-2]
#SBATCH --signal=B:USR1@9 -d afterok:1
srun x
