apache_service: httpd
apache_folder: /etc/httpd
apache_default_packages: [httpd, mod_ssl]
