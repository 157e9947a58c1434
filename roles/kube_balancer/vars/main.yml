kube_balancer_backends: "{{ groups.control_plane | reject('in', cluster_leaving) | list }}"
kube_balancer_peers: "{{ groups.keepalived | default([]) | reject('in', cluster_leaving) | list }}"
