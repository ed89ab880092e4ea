name: CSCS Alps
docs: https://docs.cscs.ch
hosts:
  - { name: clariden, hostName: clariden.alps.cscs.ch, description: GH200 nodes }
otherHostNames: [clariden.cscs.ch]
jumpHosts:
  - { name: ela, hostName: ela.cscs.ch }
login:
  methods: [certificate]
  identityFile: ~/.ssh/cscs-key
  keyPortal: https://user-account.cscs.ch
  # CSCS signs five keys a day at most, so only a click ever runs this.
  renewCommand: cscs-key sign
slurm:
  requiredOptions: [account]
containers:
  runtime: edf
storage:
  - { name: Home, path: /users/$USER }
  - { name: Fast scratch, path: /iopsstor/scratch/cscs/$USER, purgeDays: 14 }
  - { name: Large scratch, path: /capstor/scratch/cscs/$USER, purgeDays: 30 }
quota:
  reader: cscs
  host: jump
builds:
  # It keeps files twice as long as the fast one.
  folder: /capstor/scratch/cscs/$USER
rules:
  editorOnLoginNode: discouraged
  editorNote: CSCS advises "code tunnel" and gives no support for Remote-SSH.
  notes:
    - Heavy processes on a login node are killed with no warning.
    - You may not touch files to keep them from the purge.
