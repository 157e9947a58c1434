argument_specs:
  plan:
    short_description: Check that the upgrade can be done, back up etcd, list the nodes to do, and give them the new kubeadm and images.
    description: Run it on all control-plane nodes and workers together.
    options: &options
      kubernetes_version:
        type: str
        required: true
        description: The target, such as v1.34.3. It may be at most one minor version ahead.
      kube_node_name:
        type: str
        description: This host's name in the cluster. The default is its name in the inventory.
      kube_upgrade_nodes:
        type: list
        default: []
        description: Upgrade exactly these nodes, even if they are at the target. Progress is then not saved.
      kube_upgrade_force:
        type: bool
        default: false
        description: Discard the saved progress and plan again.
      kube_upgrade_on_query_failure:
        type: str
        choices: [fail, all]
        default: fail
        description: With `all`, every node is upgraded if the cluster cannot say which need it.
      kube_upgrade_state_file:
        type: path
        default: /etc/kubernetes/nodes-k8s-versions.txt
        description: Where progress is saved, on the first control-plane node.
      kube_upgrade_kubectl:
        type: str
        default: kubectl
        description: The program, on that node.
      kube_upgrade_kubeconfig:
        type: path
        default: /etc/kubernetes/admin.conf
        description: Its configuration.
      kube_upgrade_request_timeout:
        type: int
        default: 10
        description: Seconds for one request to the API server.
      kube_upgrade_query_timeout:
        type: int
        default: 120
        description: Seconds for which a request is tried again.
      kube_upgrade_drain_timeout:
        type: int
        default: 600
        description: Seconds for draining a node.
      kube_upgrade_wait_timeout:
        type: int
        default: 300
        description: Seconds for a node and its static pods to become Ready.
      kube_upgrade_disable_eviction:
        type: bool
        default: false
        description: Delete pods when draining, whatever their disruption budgets say.
      kube_upgrade_pull_images:
        type: bool
        default: true
        description: Pull the new images before any node is drained.
      kube_upgrade_image_repository:
        type: str
        description: The registry to pull them from. The default is the cluster's own imageRepository.
      kube_upgrade_check_health:
        type: bool
        default: true
        description: Refuse to begin while the API server or a node is not ready.
      kube_upgrade_backup:
        type: bool
        default: true
        description: Save a snapshot of etcd on the first control-plane node before beginning.
      kube_upgrade_apply_args:
        type: list
        elements: str
        default: []
        description: Further arguments for `kubeadm upgrade apply`.
  main:
    short_description: Upgrade this node, if `plan` found it pending.
    description: "Run it with `serial: 1` and `any_errors_fatal`, on the control plane and then the workers."
    options: *options
  finish:
    short_description: Verify the versions of the API server and the nodes, and delete the state file.
    options: *options
