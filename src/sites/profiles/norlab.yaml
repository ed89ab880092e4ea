name: Norlab, Université Laval
# Its host's name is not published.
login:
  methods: [key, password]
  identityFile: ~/.ssh/norlab
containers:
  runtime: docker
storage:
  - { name: Home, path: $HOME }
nodes:
  sharesFiles: false
rules:
  notes:
    - The nodes share no files with the server, so a job copies its own data in and out.
