# Everything here comes before what it needs.
---
apiVersion: demo.example.com/v1
kind: Greeting
metadata: {name: hello, namespace: shop}
spec: {text: Hello}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
  labels: {app.kubernetes.io/part-of: shop}
spec:
  replicas: 2
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
      annotations: {lab/delay: "4"}  # read only by the simulated node
    spec:
      serviceAccountName: web
      containers:
        - name: web
          image: busybox:1
          command: [sh, -c, "trap exit TERM; sleep 3; httpd -p 8080 -h /site; sleep 3600 & wait"]
          readinessProbe: {httpGet: {port: 8080}, periodSeconds: 1, initialDelaySeconds: 3}
          volumeMounts: [{name: site, mountPath: /site}]
      volumes: [{name: site, configMap: {name: site}}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, namespace: shop}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: migrate
          image: busybox:1
          command: [sh, -c, 'test -n "$DB_USER"']
          envFrom: [{secretRef: {name: database}}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: site, namespace: shop}
data: {index.html: Open for business}
---
apiVersion: v1
kind: Secret
metadata: {name: database, namespace: shop}
stringData: {DB_USER: shopkeeper}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: web, namespace: shop}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: greetings.demo.example.com}
spec:
  group: demo.example.com
  scope: Namespaced
  names: {kind: Greeting, plural: greetings}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: v1
kind: Namespace
metadata: {name: shop}
