# From the repository's root: troupe run examples/deepspeed/task.yaml
name: deepspeed-line
type: pytorch
replicas: 2
resources: {gpus: 1}
# torchrun starts a process for each GPU. DeepSpeed's own launcher, and so ssh, is not needed.
command: [torchrun, examples/deepspeed/train.py]
time_limit: 15m
