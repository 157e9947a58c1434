- name: Write kubeadm's configuration
  vars:
    kube_documents:
      - apiVersion: kubeadm.k8s.io/v1beta4
        kind: InitConfiguration
        localAPIEndpoint: { advertiseAddress: "{{ kube_node_address }}" }
        nodeRegistration: "{{ kube_registration }}"
        # Each node gets a token of its own, so the one that kubeadm makes anyway may end soon.
        bootstrapTokens: [{ ttl: 5m }]
      - "{{ kube_cluster_document | combine(kube_cluster_configuration, recursive=true) }}"
      - "{{ {'apiVersion': 'kubelet.config.k8s.io/v1beta1', 'kind': 'KubeletConfiguration'} | combine(kube_kubelet_configuration) }}"
    kube_cluster_document:
      apiVersion: kubeadm.k8s.io/v1beta4
      kind: ClusterConfiguration
      kubernetesVersion: "{{ kube_version }}"
      controlPlaneEndpoint: "{{ kube_api_endpoint | default(kube_endpoint) }}"
      imageRepository: "{{ kube_image_repository }}"
      networking: { podSubnet: "{{ kube_pod_subnet }}", serviceSubnet: "{{ kube_service_subnet }}" }
  ansible.builtin.copy:
    dest: /etc/kubernetes/kubeadm-init.yaml
    content: "{{ kube_documents | map('to_nice_yaml', indent=2) | join('---\n') }}"
    mode: "0600"

- name: Found the cluster
  ansible.builtin.shell: >-
    touch {{ kube_unfinished }} &&
    kubeadm init --config=/etc/kubernetes/kubeadm-init.yaml --skip-token-print &&
    rm {{ kube_unfinished }}
