# From any folder: troupe run PREFIX/share/troupe/examples/spirals/task.yaml
name: spirals
type: pytorch
replicas: 4
command: |
  # Your own copy of examples/ if there is one here, or else the one that came with the node's troupe.
  train=examples/spirals/train.py
  [ -e $train ] || train=$(dirname "$(readlink "${TROUPE_HOSTFILE%/*}/troupe")")/../share/troupe/$train
  # A read-only folder cannot keep checkpoints.
  mkdir -p "$CHECKPOINT_DIR" 2>/dev/null || CHECKPOINT_DIR=$TROUPE_SCRATCH
  exec "$PYTHON" "$train"
time_limit: 15m
env:
  # Debian's Python, which is the one that has python3-torch. For another: --env PYTHON=python3
  PYTHON: /usr/bin/python3
  STEPS: 600
  CHECKPOINT_DIR: checkpoints
