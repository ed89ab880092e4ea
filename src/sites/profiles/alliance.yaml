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
  - name: Scratch
    path: /scratch/$USER
    purgeDays: 60
    purgeNote: A file goes on the 15th if it has been neither read nor changed for that long. /scratch/to_delete lists those that are due.
quota:
  reader: alliance
transfer:
  globus: https://docs.alliancecan.ca/wiki/Globus
nodes:
  # As on Narval. Some of its other clusters do have it.
  internet: false
builds:
  pythonModules: [python]
rules:
  # Some of its clusters ban it outright.
  editorOnLoginNode: forbidden
  editorNote: The Alliance wants editors kept on your own computer, and Remote-SSH as a last resort.
  conda: discouraged
  condaNote: The Alliance asks for a venv with its own wheels, or else a container, in place of conda.
  notes:
    - Leave the partition out, as the scheduler picks it.
    - With several accounts, each job has to name one.
