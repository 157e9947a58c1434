- name: Make the folder for snapshots
  ansible.builtin.file:
    path: "{{ kube_etcd_backup_folder }}"
    state: directory
    mode: "0700"

- name: Save a snapshot of etcd
  ansible.builtin.script: snapshot.sh {{ kube_etcd_backup_folder | quote }} {{ kube_etcd_curl }} --data {} {{ kube_etcd_url }}/maintenance/snapshot
  register: kube_etcd_snapshot
