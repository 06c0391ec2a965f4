apiVersion: v1
kind: Namespace
metadata:
  name: remembot
  labels:
    pod-security.kubernetes.io/enforce: restricted
