static_site_port: 8080
static_site_pages:
  index: Welcome
static_site_reload_command: "true"
