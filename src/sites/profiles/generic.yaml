name: Another Slurm cluster
storage:
  - { name: Home, path: $HOME }
