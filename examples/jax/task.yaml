# From the repository's root: troupe run examples/jax/task.yaml
name: jax-line
type: jax
replicas: 2
command: [python3, examples/jax/train.py]
time_limit: 15m
