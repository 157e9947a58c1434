- name: Restart PostgreSQL
  service: { name: postgresql, state: restarted }
