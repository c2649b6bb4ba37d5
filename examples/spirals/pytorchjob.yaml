# troupe run examples/spirals/pytorchjob.yaml --upload examples/spirals
# Add --image '' to use the node's own PyTorch, and pull nothing.
apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata:
  name: spirals-pytorchjob
spec:
  nprocPerNode: "2"
  runPolicy:
    backoffLimit: 1
    activeDeadlineSeconds: 900
  pytorchReplicaSpecs:
    Master:
      replicas: 1
      template: &pod
        spec:
          containers:
            - name: pytorch
              image: pytorch/pytorch:2.5.1-cuda12.4-cudnn9-runtime
              command: [torchrun, train.py]
              resources:
                limits: {cpu: "2"}
    Worker:
      replicas: 1
      template: *pod
