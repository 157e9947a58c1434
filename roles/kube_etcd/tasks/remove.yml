- name: Look for a local etcd
  ansible.builtin.stat:
    path: /etc/kubernetes/manifests/etcd.yaml
  register: kube_etcd_manifest

- name: Remove the member from the local etcd
  when: kube_etcd_manifest.stat.exists
  block:
    - name: List the members
      ansible.builtin.command: "{{ kube_etcd_curl }} --data {} {{ kube_etcd_url }}/cluster/member/list"
      register: kube_etcd_members
      changed_when: false
      check_mode: false

    - name: Remove the member
      ansible.builtin.command: >-
        {{ kube_etcd_curl }} --data {{ {'ID': item} | to_json | quote }} {{ kube_etcd_url }}/cluster/member/remove
      loop: >-
        {{ (kube_etcd_members.stdout | from_json).members | selectattr('name', 'defined')
           | selectattr('name', 'eq', kube_etcd_member) | map(attribute='ID') | list }}
      register: kube_etcd_removal
      # etcd refuses for some seconds after its members have changed.
      until: kube_etcd_removal is succeeded
      retries: 10
      delay: 2
