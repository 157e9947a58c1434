argument_specs:
  survey:
    short_description: Find which nodes are members, and set the fact kube_member. Run it on all nodes before the rest.
    options: &options
      kubernetes_version:
        type: str
        required: true
        description: Such as v1.34.3.
      cluster_leaving:
        type: list
        elements: str
        description: The hosts that are being removed. remove-node.yml sets it.
      kube_node_name:
        type: str
        description: This host's name in the cluster. The default is its name in the inventory.
      kube_node_address:
        type: str
        description: Where the other nodes reach it. The default is the address of its default route.
      kube_api_endpoint:
        type: str
        description: The API's HOST:PORT. The default is kube_balancer_address, the first balancer or the first control-plane node.
      kube_pod_subnet:
        type: str
        default: 10.244.0.0/16
        description: The addresses of pods.
      kube_service_subnet:
        type: str
        default: 10.96.0.0/12
        description: The addresses of services.
      kube_image_repository:
        type: str
        default: registry.k8s.io
        description: Where the images of Kubernetes are.
      kube_cluster_configuration:
        type: dict
        default: {}
        description: Merged into kubeadm's ClusterConfiguration when the cluster is founded.
      kube_kubelet_configuration:
        type: dict
        default: {}
        description: The same for the KubeletConfiguration.
      kube_ignore_preflight_errors:
        type: list
        elements: str
        default: []
        description: Checks of kubeadm's that only warn.
      kube_network_tasks:
        type: str
        description: A file of tasks that installs the network plugin. It runs on every node.
      kube_wait_timeout:
        type: int
        default: 300
        description: Seconds for a node to become Ready, or to be drained.
      kube_reset_unfinished:
        type: bool
        default: false
        description: Run `kubeadm reset` on a node where `init` or `join` has failed, and start it over.
      kube_remove_unreachable:
        type: bool
        default: false
        description: Remove a node from the cluster although it cannot be reached. It is neither drained nor reset.
  admit:
    short_description: Fail if the nodes could not join the cluster as it is.
    options: *options
  main:
    short_description: Found the cluster on this node, or join it.
    description: "Run it on the control plane with `serial: 1`, and then on the workers."
    options: *options
  network:
    short_description: Run kube_network_tasks, and wait until this node is Ready.
    options: *options
  endpoint:
    short_description: Fail if the address of the API would leave with the hosts of cluster_leaving.
    options: *options
  remove:
    short_description: Drain this node, reset it and delete it from the cluster.
    options: *options
  check:
    short_description: Fail unless the cluster is healthy, at kubernetes_version, and has the inventory's nodes.
    options: *options
