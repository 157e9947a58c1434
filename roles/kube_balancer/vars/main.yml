kube_balancer_leaving: "{{ query('inventory_hostnames', cluster_removed_hosts) if cluster_removed_hosts | default([]) else [] }}"
kube_balancer_backends: "{{ groups.control_plane | reject('in', kube_balancer_leaving) | list }}"
kube_balancer_peers: "{{ groups.keepalived | default([]) | reject('in', kube_balancer_leaving) | list }}"
