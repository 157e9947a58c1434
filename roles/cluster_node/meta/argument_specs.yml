argument_specs:
  main:
    short_description: Prepare a cluster node, with the role cluster_packages and then auditing.
    options:
      cluster_audit_enable:
        type: bool
        default: true
        description: Whether control-plane nodes and workers are audited.
      cluster_audit_rules:
        type: list
        elements: str
        default: [-w /usr/bin/containerd -k docker]
        description: Lines for auditctl, in order.
      cluster_audit_apply:
        type: str
        choices: [load, restart, none]
        default: load
        description: How the rules reach the kernel. `none` suits nodes that are containers.
