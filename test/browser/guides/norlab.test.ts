import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { PASSWORD } from '../../support/credentials';
import { eventually } from '../../support/eventually';
import {
  addCluster,
  installFile,
  nameHost,
  NODES,
  openFirstEditor,
  reshapeSlurm,
  trustHost,
} from '../../support/guides';
import { asRoot, HOME, jobField, liveJobs, onLogin, untilState } from '../../support/lab';
import { writeFiles } from '../../support/project';
import {
  createFile,
  onFile,
  chooseOnRow,
  readLocal,
  refreshJobs,
  submittedJob,
} from '../../support/steps';
import { submitTemplate } from '../../support/templates';
import { walk } from '../../support/walk';
import type { EditorWindow } from '../../support/window';

/** The lab publishes none. */
const HOST = 'server.norlab.example';

/** As in the guide, it counts on a folder that has the same path on the server and the worker. */
const JOB = `#!/bin/bash
#SBATCH --gres=gpu:1
#SBATCH --time=2-00:00
#SBATCH --job-name=segment
#SBATCH --output=%x-%j.out

rsync -r --rsh=ssh "login:$(pwd)/dataset" .
send_back() { rsync -r --rsh=ssh outputs "login:$(pwd)"; }
trap send_back EXIT
mkdir -p outputs
echo "$(wc -l <dataset/scans) scans on $(hostname)" | tee "outputs/$SLURM_JOB_ID"
until [ -e ~/go ]; do sleep 0.1; done
echo 'Training has ended.'
`;

async function shapeLab(): Promise<void> {
  await nameHost(HOST, 'login');
  await reshapeSlurm({
    nodeNames: { ggpu101: 'node1', 'runner-01': 'node2' },
    gpuTypes: { a100: '', rtx: '' },
    lines: [
      'AccountingStorageType=accounting_storage/none',
      'AccountingStorageTRES=cpu',
      'PriorityType=priority/basic',
      'NodeName=node1 CPUs=16 RealMemory=64000 Gres=gpu:2 Weight=1',
      'NodeName=node2 CPUs=8 RealMemory=32000 Gres=gpu:2 Weight=2',
      'PartitionName=main Nodes=node[1-2] Default=YES',
    ],
  });
  await asRoot('login', 'usermod -aG sudo researcher; echo "127.0.1.1 login" >>/etc/hosts');
  await installFile(
    '/usr/local/bin/docker',
    readFileSync('test/lab/standIns/docker.sh', 'utf8'),
    NODES,
  );

  // Each worker has a home folder of its own, with a key that the server takes.
  const hostKey = await asRoot('login', 'cat /etc/ssh/ssh_host_ed25519_key.pub');
  for (const node of NODES) {
    const key = await asRoot(
      node,
      `umount /home; mkdir -p "$1/.ssh"; cd "$1/.ssh"; ssh-keygen -q -t ed25519 -N '' -f id_ed25519
       printf 'Host login\\n HostName controller\\n' >config; echo "controller $2" >known_hosts
       chown -R researcher "$1"; cat id_ed25519.pub`,
      HOME,
      hostKey,
    );
    await onLogin('echo "$1" >>.ssh/authorized_keys', key);
  }

  // The guide also lets the server log in to a worker. Only node2 has had that step.
  const serverKey = await onLogin(
    `cd .ssh; ssh-keygen -q -t ed25519 -N '' -f id_ed25519; echo "node2 $1" >known_hosts
     cat id_ed25519.pub`,
    hostKey,
  );
  await asRoot(
    'runner-01',
    'echo "$2" >"$1/.ssh/authorized_keys"; /usr/sbin/sshd',
    HOME,
    serverKey,
  );
}

describe("Norlab's guide", function () {
  let editor: EditorWindow;
  let first: string;
  walk(this, 'norlab', () => editor);

  const fetchFrom = (node: string) =>
    editor.page.getByRole('button', { name: `Fetch from ${node}` });
  const nodeState = () => onLogin('sinfo -h -n node2 -o "%T %E"');
  const submit = async (script: string): Promise<string> => {
    await editor.clearNotifications();
    await onFile(editor, script, 'Submit to Cluster');
    return submittedJob(editor);
  };

  before(async () => {
    await shapeLab();
    editor = await openFirstEditor({ 'files.autoSave': 'off' });
    writeFiles(editor.profile.workspace, {
      'dataset/scans': 'a\nb\nc\n',
      'count.sh': 'wc -l <dataset/scans >results/count\n',
      'train.py': 'print("never")\n',
    });
  });

  it("adds the lab's server, and fetches a test job's log from its node", async () => {
    await addCluster(editor, { site: /^Norlab/, hostName: HOST, user: 'researcher' });
    await trustHost(editor, HOST);
    const welcome = editor.notification(/Connected to norlab as researcher. Found 1 partition\./);
    await editor.clickButton('Submit a Test Job', welcome);
    await fetchFrom('node1').waitFor();
    await editor.screenshot('norlab-fetch');
    await fetchFrom('node1').click();
    await editor.line(/Hello.from.node1/).waitFor();
  });

  it('submits a script that copies its data in, and reads its log on the node', async () => {
    await createFile(editor, 'segment.sh', JOB);
    first = await submit('segment.sh');
    await eventually('it has its data', () =>
      asRoot('ggpu101', 'grep scans "$1/slurm-$2.out"', HOME, first),
    );
    await refreshJobs(editor);
    await chooseOnRow(editor, /segment\s*Running/, 'Open Log', editor.line(/^3.scans.on.node1/));
  });

  it('downloads what the job copied out, and keeps its end with no accounting', async () => {
    await asRoot('ggpu101', 'touch "$1/go"', HOME);
    await untilState(first, 'COMPLETED');
    await assert.rejects(onLogin('sacct'), /accounting storage is disabled/);
    await refreshJobs(editor);
    await chooseOnRow(
      editor,
      /segment\s*Completed/,
      'Download Results',
      editor.quickInput.getByText('Download Results of Job'),
    );
    await editor.clickButton('OK', editor.quickInput);
    await editor.notification('Downloaded 1 file').waitFor();
    assert.equal(readLocal(editor, `outputs/${first}`), '3 scans on node1\n');
    await fetchFrom('node1').click();
    await editor.line(/^Training.has.ended/).waitFor();
  });

  it('excludes that node, so that the next job gets the other', async () => {
    await chooseOnRow(
      editor,
      /segment\s*Completed/,
      'Exclude This Node',
      editor.line(/^#SBATCH.--exclude=node1$/),
    );
    const id = await submit('segment.sh');
    await untilState(id, 'RUNNING');
    assert.equal(await jobField(id, 'NodeList'), 'node2');
  });

  it('drains the busy node with sudo, after a slip in the password', async () => {
    await refreshJobs(editor);
    await editor.row(/^main/).click();
    await chooseOnRow(editor, /^node2/, 'Drain Node', editor.quickInput.getByText('Drain node2'));
    await editor.answer('The reason', "a fan's noise");
    await editor.dialog.getByText('sudo scontrol update NodeName=node2 State=DRAIN').waitFor();
    await editor.screenshot('norlab-sudo');
    await editor.clickButton('Run sudo');
    await editor.answer('It goes to sudo', 'wrong');
    await editor.answer('That one was refused', PASSWORD);
    await editor.row(/node2\s*draining: a fan's noise/).waitFor();
    assert.equal(await nodeState(), "draining a fan's noise");
  });

  it('fetches a log from the drained node, which starts no job, and keeps an older one', async () => {
    const [id] = await liveJobs();
    await onLogin('echo old >"$1"; touch -d "2020-01-02 03:04" "$1"', `slurm-${id}.out`);
    await asRoot('runner-01', 'touch "$1/go"', HOME);
    await eventually('it is empty', async () => (await nodeState()).startsWith('drained'));
    await refreshJobs(editor);
    await chooseOnRow(editor, /segment\s*Completed.*node2/, 'Open Log', fetchFrom('node2'));
    await fetchFrom('node2').click();
    await editor.line(/^3.scans.on.node2/).waitFor();
    await editor.notification(`is now ${HOME}/slurm-${id}.out.2020-01-02-030400`).waitFor();
  });

  it('resumes it, and the job that waited for it runs', async () => {
    const id = await submit('segment.sh');
    assert.equal(await jobField(id, 'State'), 'PENDING');
    await installFile('/etc/sudoers.d/lab', 'researcher ALL=NOPASSWD: /usr/bin/scontrol\n', [
      'login',
    ]);
    await refreshJobs(editor);
    await chooseOnRow(editor, /node2\s*drained/, 'Resume Node', editor.dialog);
    await editor.clickButton('Run sudo');
    await editor.row(/node2\s*(idle|partly used)/).waitFor();
    await untilState(id, 'COMPLETED');
  });

  it("is told that a Python file can't run by itself, and uses the Docker template", async () => {
    await editor.clearNotifications();
    await onFile(editor, 'train.py', 'Submit to Cluster');
    await editor.pick('No Preset');
    await editor.notification(/nodes can't read train.py.*Job in Docker/).waitFor();
    await editor.runCommand('HPC: New Job Script');
    await editor.pick('Job in Docker');
    const kept = Array<null>(7).fill(null);
    const id = await submitTemplate(editor, 'docker.sh', ['count', ...kept, 'sh count.sh']);
    await untilState(id, 'COMPLETED');
    assert.equal(await onLogin('cat "$1/results/count"', await jobField(id, 'WorkDir')), '3');
  });
});
