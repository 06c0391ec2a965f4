# For Telegram's webhook. An Ingress should pass on that path alone.
apiVersion: v1
kind: Service
metadata:
  name: gateway
spec:
  selector: {app.kubernetes.io/name: remembot, app.kubernetes.io/component: gateway}
  ports:
    - {name: http, port: 80, targetPort: http}
---
# Label the namespaces of your ingress controller and of Prometheus with remembot-access=true.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: remembot
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: remembot}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {remembot-access: "true"}
      ports:
        - port: http
