kube_upgrade_first: "{{ groups.control_plane | first }}"
kube_upgrade_version: "{{ kubernetes_version | regex_replace('^v?', 'v') }}"
kube_upgrade_kubectl_argv: ["{{ kube_upgrade_kubectl }}", "--kubeconfig={{ kube_upgrade_kubeconfig }}"]
# The API server is away for a while when its own node is upgraded.
kube_upgrade_api_retries: "{{ kube_upgrade_query_timeout | int // 2 }}"
