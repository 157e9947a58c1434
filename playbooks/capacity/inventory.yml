all:
  hosts:
    localhost:
      ansible_connection: local
  vars:
    guid: demo

    # For AWS itself, delete the endpoint and put your own keys in a vault.
    agnosticd_aws_capacity_reservation_endpoint_url: http://127.0.0.1:4566
    aws_access_key_id: dummykey
    aws_secret_access_key: dummysecret

    agnosticd_aws_capacity_reservation_regions: [us-east-1, us-west-2]
    worker_instance_count: 5

    openshift_install_config_base_domain: example.com
    openshift_install_config_pull_secret: '{"auths": {}}'
