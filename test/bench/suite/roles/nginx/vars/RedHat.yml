nginx_packages: [nginx]
nginx_default_account: nginx
nginx_sites_folder: /etc/nginx/conf.d
