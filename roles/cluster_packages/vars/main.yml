# `-e @cluster_finalized.yaml` defines `services`.
cluster_packages_section: "{{ services.packages | default(cluster_packages.services.packages) | default(cluster_packages) }}"

cluster_packages_families: [debian, ubuntu26.04, rhel, rhel8, rhel9, rhel10]
cluster_packages_known:
  [containerd, haproxy, keepalived, audit, conntrack, iptables, openssl, curl, kmod, unzip, semanage, kubernetes]
cluster_packages_associations: "{{ cluster_packages_section.associations | default({}, true) }}"
# The names of the associations that are not built in, whether global or under a family. `rhel` is release 7, which no node runs.
cluster_packages_own: >-
  {{ cluster_packages_associations | dict2items | selectattr('key', 'in', cluster_packages_families) | rejectattr('key', 'eq', 'rhel')
     | map(attribute='value') | select | map('list') | flatten | union(cluster_packages_associations | list)
     | difference(cluster_packages_known + cluster_packages_families) | sort }}

# These are recorded here, and installed by the role kube_packages.
cluster_packages_kubernetes:
  debian: &kubernetes
    kubernetes:
      package_name: [kubeadm, kubelet, kubectl]
      groups: [control-plane, worker]
      cache_versions: false
  ubuntu26.04: *kubernetes
  rhel8: *kubernetes
  rhel9: *kubernetes
  rhel10: *kubernetes
