name: Digital Research Alliance of Canada
docs: https://docs.alliancecan.ca
hosts:
  - { name: narval, hostName: narval.alliancecan.ca }
  - { name: rorqual, hostName: rorqual.alliancecan.ca }
  - { name: fir, hostName: fir.alliancecan.ca }
  - { name: nibi, hostName: nibi.alliancecan.ca }
  - { name: trillium, hostName: trillium.alliancecan.ca }
  - { name: trillium-gpu, hostName: trillium-gpu.alliancecan.ca }
  - { name: tamia, hostName: tamia.alliancecan.ca }
  - { name: killarney, hostName: killarney.alliancecan.ca }
  - { name: vulcan, hostName: vulcan.alliancecan.ca }
login:
  methods: [key, password]
  secondFactor: true
  keyPortal: https://ccdb.alliancecan.ca/ssh_authorized_keys
slurm:
  requiredOptions: [time]
  choosesPartition: true
  pollSeconds: 60
  hiddenPollSeconds: 300
containers:
  runtime: apptainer
  module: apptainer
storage:
  - { name: Home, path: /home/$USER }
  - { name: Scratch, path: /scratch/$USER, purgeDays: 60 }
rules:
  # Some of its clusters ban it outright.
  editorOnLoginNode: forbidden
  editorNote: The Alliance wants editors kept on your own computer, and Remote-SSH as a last resort.
  notes:
    - Leave the partition out, as the scheduler picks it.
    - With several accounts, each job has to name one.
