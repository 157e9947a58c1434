master_instance_type: m5.xlarge
master_instance_count: 3
worker_instance_type: m5a.2xlarge
worker_instance_count: 2

openshift_install_config_dest: "{{ playbook_dir }}/install-config.yaml"
openshift_install_config_name: cluster-{{ guid }}
openshift_install_config_ssh_key: ""
openshift_install_config_master_groups: [masters]
openshift_install_config_worker_groups: [workers1, workers2]
openshift_install_config_overrides: {}
