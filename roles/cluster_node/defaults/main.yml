cluster_audit_enable: true
cluster_audit_rules:
  - -w /usr/bin/containerd -k docker
cluster_audit_apply: load
