- name: Add the apt repository
  when: kube_uses_apt and kube_repository | length > 0
  block:
    - name: Make the folder for apt's keys
      ansible.builtin.file:
        path: /etc/apt/keyrings
        state: directory
        mode: "0755"

    # The key's expiry is moved from time to time, so each minor version has a copy of its own.
    - name: Fetch the key of Kubernetes {{ kube_minor }}
      ansible.builtin.get_url:
        url: "{{ kube_repository }}/deb/Release.key"
        dest: /etc/apt/keyrings/runner-kubernetes-{{ kube_minor }}.asc
        mode: "0644"

    - name: Add the source of Kubernetes {{ kube_minor }}
      ansible.builtin.copy:
        dest: "{{ kube_source }}"
        mode: "0644"
        content: |
          Types: deb
          URIs: {{ kube_repository }}/deb/
          Suites: /
          Signed-By: /etc/apt/keyrings/runner-kubernetes-{{ kube_minor }}.asc

- name: Add the dnf repository of Kubernetes {{ kube_minor }}
  when: not kube_uses_apt and kube_repository | length > 0
  ansible.builtin.yum_repository:
    name: runner-kubernetes-{{ kube_minor }}
    description: Kubernetes {{ kube_minor }}
    baseurl: "{{ kube_repository }}/rpm/"
    gpgcheck: true
    gpgkey: "{{ kube_repository }}/rpm/repodata/repomd.xml.key"
    exclude: [kubeadm, kubelet, kubectl]

- name: Add the dnf repository of containerd
  when: not kube_uses_apt and kube_runtime_repository | length > 0
  ansible.builtin.yum_repository:
    name: runner-containerd
    description: containerd
    baseurl: "{{ kube_runtime_repository }}/$releasever/$basearch/stable"
    gpgcheck: true
    gpgkey: "{{ kube_runtime_repository }}/gpg"
