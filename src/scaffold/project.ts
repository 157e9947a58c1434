// The files of `runner init`.

export const PROJECT_FILES: Readonly<Record<string, string>> = {
  inventory: `# One host: this machine. Add real ones like this:
#   web1 ansible_host=192.0.2.10 ansible_user=deploy
[web]
localhost ansible_connection=local
`,

  'group_vars/web.yml': `# Variables of the hosts in the group "web".
welcome_greeting: Hello
welcome_folder: "{{ playbook_dir }}/out"
`,

  'site.yml': `# Run it with: runner play site.yml -i inventory
- name: Set up the web servers
  hosts: web
  roles:
    - welcome
`,

  'roles/welcome/tasks/main.yml': `- name: Create the folder
  file:
    path: "{{ welcome_folder }}"
    state: directory
    mode: "0755"

- name: Write the page
  template:
    src: index.html.j2
    dest: "{{ welcome_folder }}/index.html"
    mode: "0644"
  notify: Announce the page
`,

  'roles/welcome/handlers/main.yml': `# A handler runs at the end of the play, if a task that notifies it changed something.
- name: Announce the page
  debug:
    msg: "{{ welcome_folder }}/index.html has changed"
`,

  'roles/welcome/templates/index.html.j2': `<!doctype html>
<title>{{ inventory_hostname | e }}</title>
<p>{{ welcome_greeting | e }} from {{ inventory_hostname | e }}, which runs {{ ansible_facts.system | e }}.</p>
`,
};
