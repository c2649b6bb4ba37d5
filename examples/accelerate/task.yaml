# From the repository's root: troupe run examples/accelerate/task.yaml
name: accelerate-line
type: pytorch
replicas: 2
# One process in each replica. With GPUs, give `--multi_gpu --num_processes $TROUPE_TOTAL_GPUS`.
command: >-
  accelerate launch --cpu --num_processes $TROUPE_REPLICAS
  --num_machines $TROUPE_REPLICAS --machine_rank $NODE_RANK
  --main_process_ip $MASTER_ADDR --main_process_port $MASTER_PORT
  --mixed_precision no --dynamo_backend no
  examples/accelerate/train.py
time_limit: 15m
