argument_specs:
  main:
    short_description: Install kubeadm, the kubelet and kubectl at one version, and hold them there.
    options: &options
      kubernetes_version:
        type: str
        required: true
        description: Such as v1.34.3.
      kube_packages:
        type: list
        elements: str
        default: [kubeadm, kubelet, kubectl]
        description: Which of them.
      kube_repository:
        type: str
        description: The URL above `deb` and `rpm`, for the minor version in `kube_minor`. If it is empty, none is added.
      kube_runtime_repository:
        type: str
        description: Where dnf finds containerd.io. If it is empty, none is added.
  repository:
    short_description: Add the repository of this minor version, and that of the runtime.
    options: *options
  offered:
    short_description: Fail unless the node's repositories offer this version. No package is changed.
    options: *options
  prune:
    short_description: Remove the repositories that `repository` added for other minor versions.
    options: *options
