# What the three roles have in common.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: every-role
spec:
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8321"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false  # their variables would begin with REMEMBOT_
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: remembot
          image: remembot
          envFrom:
            - configMapRef: {name: remembot}
            - secretRef: {name: remembot}
          env:
            # Named so that a pod does not start without it: each would run a database of its own.
            - name: REMEMBOT_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: remembot, key: REMEMBOT_DATABASE_URL}
          ports:
            - {name: http, containerPort: 8321}
          startupProbe:  # allows ten minutes for a migration
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 15
            timeoutSeconds: 5
            failureThreshold: 4
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/remembot}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
