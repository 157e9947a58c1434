#!/usr/bin/python
"""Sets the fact time_services: the time services that are enabled."""
from ansible.module_utils.basic import AnsibleModule


def main():
    module = AnsibleModule(argument_spec={'known': {'type': 'list', 'elements': 'str', 'required': True}}, supports_check_mode=True)
    systemctl = module.get_bin_path('systemctl', required=True)
    enabled = [name for name in module.params['known'] if module.run_command([systemctl, 'is-enabled', name])[0] == 0]
    module.exit_json(changed=False, ansible_facts={'time_services': enabled})


if __name__ == '__main__':
    main()
