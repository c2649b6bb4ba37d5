# From the repository's root: troupe run examples/spirals/task.yaml
name: spirals
type: pytorch
replicas: 4
# Debian's Python, which is the one that has python3-torch.
command: [/usr/bin/python3, examples/spirals/train.py]
time_limit: 15m
env:
  STEPS: 600
  CHECKPOINT_DIR: checkpoints
