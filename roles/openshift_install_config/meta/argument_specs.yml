argument_specs:
  main:
    short_description: Write an OpenShift install-config.yaml whose machine pools are in the reserved zones.
    description: Run it after infra-aws-capacity-reservation, whose result it reads.
    options:
      openshift_install_config_base_domain:
        type: str
        required: true
        description: The domain under which the cluster's names go.
      openshift_install_config_pull_secret:
        type: raw
        required: true
        description: The pull secret, as JSON text or as a mapping.
      openshift_install_config_name:
        type: str
        description: The cluster's name. The default is cluster-GUID.
      openshift_install_config_ssh_key:
        type: str
        description: A public key for the nodes.
      openshift_install_config_dest:
        type: path
        description: The file to write. The default is beside the playbook.
      openshift_install_config_master_groups:
        type: list
        elements: str
        default: [masters]
        description: The reservation groups whose zones the control plane uses.
      openshift_install_config_worker_groups:
        type: list
        elements: str
        default: [workers1, workers2]
        description: The reservation groups whose zones the workers use.
      openshift_install_config_overrides:
        type: dict
        default: {}
        description: Merged into the document, as for `networking` or `publish`.
      master_instance_type:
        type: str
        default: m5.xlarge
        description: The control plane's instance type.
      master_instance_count:
        type: int
        default: 3
        description: Its size.
      worker_instance_type:
        type: str
        default: m5a.2xlarge
        description: The workers' instance type.
      worker_instance_count:
        type: int
        default: 2
        description: The number of workers in all zones together.
