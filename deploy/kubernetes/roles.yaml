# pod.yaml adds the image, settings, probes and restrictions to each Deployment.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: remembot, app.kubernetes.io/component: gateway}
  template:
    metadata:
      labels: {app.kubernetes.io/name: remembot, app.kubernetes.io/component: gateway}
    spec:
      containers:
        - name: remembot
          args: [run, --role, gateway]
          resources:
            requests: {cpu: 100m, memory: 384Mi}
            limits: {memory: 3Gi}  # it reads the console's uploads
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: remembot, app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: remembot, app.kubernetes.io/component: worker}
    spec:
      containers:
        - name: remembot
          args: [run, --role, worker]
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 3Gi}  # with room for the process that reads a document
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: scheduler
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: remembot, app.kubernetes.io/component: scheduler}
  template:
    metadata:
      labels: {app.kubernetes.io/name: remembot, app.kubernetes.io/component: scheduler}
    spec:
      containers:
        - name: remembot
          args: [run, --role, scheduler]
          resources:
            requests: {cpu: 100m, memory: 384Mi}
            limits: {memory: 1Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: worker
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: remembot, app.kubernetes.io/component: worker}
