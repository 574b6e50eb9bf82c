---
apiVersion: v1
kind: Pod
metadata: {name: reports, namespace: shop}
spec:
  containers: [{name: reports, image: "busybox:1"}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: shop}
spec:
  storageClassName: nfs
  accessModes: [ReadWriteMany]
  resources: {requests: {storage: 1Gi}}
