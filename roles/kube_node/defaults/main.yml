kube_node_kernel: apply
kube_node_modules: [overlay, br_netfilter]
kube_node_sysctls:
  net.ipv4.ip_forward: 1
  net.bridge.bridge-nf-call-iptables: 1
  net.bridge.bridge-nf-call-ip6tables: 1
kube_pause_image: "{{ kube_image_repository | default('registry.k8s.io') }}/pause:3.10"
kube_containerd_template: containerd.toml.j2
