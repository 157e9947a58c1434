- hosts: all
  become: true
  vars:
    nginx_upstreams:
      - { name: shop, balance: least_conn, servers: ["127.0.0.1:9001", "127.0.0.1:9002 weight=2"] }
    nginx_sites:
      - { names: [shop.example.test, www.shop.example.test], proxy: shop, tls: true }
      - { names: [docs.example.test], root: /srv/www/docs }
      - { names: [status.example.test], root: /srv/www/status, allow: [10.0.0.0/8] }
      - { names: [old.example.test], state: absent }
  roles: [nginx]
