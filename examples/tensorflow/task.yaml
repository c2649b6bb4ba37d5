# From the repository's root: troupe run examples/tensorflow/task.yaml
name: tf-line
type: tensorflow
roles:
  chief: {replicas: 1}
  worker: {replicas: 2}
  ps: {replicas: 1}
command: [python3, examples/tensorflow/train.py]
time_limit: 15m
