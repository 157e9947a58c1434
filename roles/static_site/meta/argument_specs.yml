argument_specs:
  main:
    short_description: Lay out a static site
    options:
      static_site_root:
        type: path
        required: true
        description: The folder for the pages and the nginx server block.
      static_site_port:
        type: int
        default: 8080
        description: The port to listen on.
      static_site_pages:
        type: dict
        description: Each page's file name, without .html, and its title.
      static_site_reload_command:
        type: str
        default: "true"
        description: Run when the server block has changed, such as "nginx -s reload".
