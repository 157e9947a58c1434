cluster_group: cluster
cluster_new_hosts: []
cluster_removed_hosts: []
cluster_runtime: containerd
cluster_packages: {}
cluster_packages_manage: >-
  {{ ['conntrack', 'iptables', 'openssl', 'curl', 'unzip', 'semanage', 'kmod', 'haproxy', 'keepalived', cluster_runtime]
     | union(cluster_packages_own) }}
cluster_packages_recommended_versions: {}
cluster_packages_allow_downgrade: false
cluster_finalized_dest: cluster_finalized.yaml
