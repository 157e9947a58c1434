argument_specs:
  main:
    short_description: Give a node the kernel settings and the configuration of containerd that the kubelet needs.
    options:
      kube_node_kernel:
        type: str
        choices: [apply, write]
        default: apply
        description: "`write` leaves the running kernel alone, which suits nodes that are containers."
      kube_node_modules:
        type: list
        elements: str
        default: [overlay, br_netfilter]
        description: Kernel modules to load, now and at boot.
      kube_node_sysctls:
        type: dict
        description: Kernel settings. The default turns on forwarding, and the firewall for bridges.
      kube_pause_image:
        type: str
        description: The image that holds a pod's namespaces. The default is pause:3.10 of kube_image_repository.
      kube_containerd_template:
        type: str
        default: containerd.toml.j2
        description: The template of /etc/containerd/config.toml.
