name: GWDG Göttingen (NHR, once HLRN)
docs: https://docs.hpc.gwdg.de
# These names come from users' reports.
hosts:
  - { name: hlrn, hostName: glogin-gpu.hpc.gwdg.de, description: Grete and KISSKI GPUs }
  - { name: emmy, hostName: glogin.hpc.gwdg.de, description: Emmy CPUs }
otherHostNames: ['glogin*.hpc.gwdg.de', 'glogin*.hlrn.de']
login:
  methods: [key]
  keyPortal: https://id.academiccloud.de
  userHint: Your name in the project, such as u12345
containers:
  runtime: apptainer
  module: apptainer
storage:
  - { name: Home, path: $HOME }
  - { name: Scratch, path: /scratch/usr/$USER }
  - { name: Project, path: $HOME/.project/dir.project }
quota:
  command: show-quota
transfer:
  host: transfer.hpc.gwdg.de
nodes:
  internetFeature: inet
rules:
  notes:
    - Jobs don't inherit your login's variables unless you submit with --export=ALL.
