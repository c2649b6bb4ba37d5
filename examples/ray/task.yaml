# From the repository's root: troupe run examples/ray/task.yaml
name: primes
type: ray
replicas: 2  # A head and one worker. The command runs in a third replica, the submitter.
command: [python3, examples/ray/primes.py]
time_limit: 15m
