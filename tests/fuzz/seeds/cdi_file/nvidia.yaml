cdiVersion: 0.5.0
kind: nvidia.com/gpu
devices:
  - name: "0"
    containerEdits: {deviceNodes: [{path: /dev/nvidia0}]}
containerEdits:
  env: [A=1]
  additionalGids: [44]
  mounts: [{hostPath: /lib/a.so, containerPath: /lib/a.so, options: [ro, bind]}]
  hooks: [{hookName: createContainer, path: /usr/bin/hook, args: [hook, update]}]
