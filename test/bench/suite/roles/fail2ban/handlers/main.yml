- name: Restart fail2ban
  ansible.builtin.service: { name: fail2ban, state: restarted }
