# Make the Secret first (docs/running/operations.md), name your image below, then: kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: remembot
resources:
  - namespace.yaml
  - roles.yaml
  - network.yaml
patches:
  - path: pod.yaml
    target:
      kind: Deployment
images:
  - name: remembot
    newName: registry.example.com/remembot
    newTag: 0.1.0
configMapGenerator:
  - name: remembot
    literals:
      - REMEMBOT_MODEL=
      - REMEMBOT_OWNERS=
      - REMEMBOT_ALLOW=
