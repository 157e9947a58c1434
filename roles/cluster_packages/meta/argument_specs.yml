argument_specs:
  main:
    short_description: Install a node's packages, and start its container runtime.
    options: &options
      kubernetes_version:
        type: str
        description: Such as v1.34.3. It selects among cluster_packages_recommended_versions.
      cluster_group:
        type: str
        default: cluster
        description: The inventory group that has every node.
      cluster_new_hosts:
        type: list
        elements: str
        default: []
        description: The hosts or groups that are joining. They get the versions that the others run.
      cluster_removed_hosts:
        type: list
        elements: str
        default: []
        description: The hosts or groups that are leaving. Their versions are not recorded.
      cluster_runtime:
        type: str
        default: containerd
        description: The association of the container runtime.
      cluster_packages:
        type: dict
        default: {}
        description: A `services.packages` section of KubeMarine's, or a whole finalized document.
      cluster_packages_manage:
        type: list
        elements: str
        description: The associations to install. The default is the mandatory ones, haproxy, keepalived, the runtime and your own.
      cluster_packages_recommended_versions:
        type: dict
        default: {}
        description: Version patterns by association, then Kubernetes version or `default`, then OS family.
      cluster_packages_allow_downgrade:
        type: bool
        default: false
        description: Let an older version replace the installed one.
      cluster_finalized_dest:
        type: str
        default: cluster_finalized.yaml
        description: The file to write on the controller, relative to the playbook.
  finalize:
    short_description: Record the versions that the cluster runs.
    options: *options
  offered:
    short_description: Fail unless the node's repositories offer what `main` would install. No package is changed.
    options: *options
  verify:
    short_description: Fail if a package is missing, or its version differs from the pattern or among the nodes.
    options: *options
