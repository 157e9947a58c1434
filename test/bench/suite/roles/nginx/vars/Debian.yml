nginx_packages: [nginx, ssl-cert]
nginx_default_account: www-data
nginx_sites_folder: /etc/nginx/sites-enabled
