kind: PyTorchJob
spec:
  pytorchReplicaSpecs:
    Worker:
      template:
        spec:
          volumes: [{name: v, emptyDir: {}}]
          containers:
            - {name: pytorch, image: a, args: [b], env: [{name: A, value: c}], volumeMounts: [{name: v, mountPath: /v}]}
