- hosts: all
  become: true
  roles:
    - { role: redis, redis_memory: 64mb }
