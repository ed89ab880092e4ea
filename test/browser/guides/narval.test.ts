import assert from 'node:assert/strict';
import { mkdirSync } from 'node:fs';
import * as path from 'node:path';
import { saveDockerImage, standInForDocker } from '../../support/docker';
import { duoService } from '../../support/duo';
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
import { asRoot, asUser, jobField, untilState } from '../../support/lab';
import { writeFiles } from '../../support/project';
import {
  createFile,
  onFile,
  chooseOnRow,
  readLocal,
  refreshJobs,
  submittedJob,
} from '../../support/steps';
import { walk } from '../../support/walk';
import type { EditorWindow } from '../../support/window';

const HOST = 'narval.alliancecan.ca';
const USER = 'duo-user';
const OWN = `projects/def-lpaull/${USER}`;

/** Picks the partition by the time, and the account's half by the GPUs. */
const SUBMIT_RULES = `
local function refuse(message) slurm.log_user(message) return slurm.ERROR end
function slurm_job_submit(job)
  local kind = string.find(job.tres_per_node or "", "gpu") and "gpu" or "cpu"
  if job.time_limit == slurm.NO_VAL then return refuse("Give a time limit.") end
  if job.partition then return refuse("Leave the partition to the scheduler.") end
  if not job.account then
    return refuse("You are associated with multiple _" .. kind .. " allocations. Name one of your accounts.")
  end
  job.account = job.account .. "_" .. kind
  job.partition = kind .. "base_bycore_b" .. (job.time_limit <= 180 and 1 or 2)
  return slurm.SUCCESS
end
function slurm_job_modify() return slurm.SUCCESS end`;

const QUOTAS = `#!/bin/sh
cat <<END
                            Description                Space         # of files
                  /home (user duo-user)           2GB/  50GB          12K/ 500K
               /scratch (user duo-user)           3GB/  20TB           1 /1000K
          /project (project def-lpaull)         310GB/1000GB         100K/ 500K
END
`;

const HELLO = `#!/bin/bash
#SBATCH --time=00:01:00
echo 'Hello HPC world !'
`;

/** With the options of the guide's last example, for an account that has only GPUs. */
const GPU_JOB = `#!/bin/bash
#SBATCH --account=rrg-lpaull # won in a competition
#SBATCH --time=5:00:00
#SBATCH --ntasks=1 # one is enough
#SBATCH --gres=gpu:a100:2
#SBATCH --mem=6Gb
echo "GPUs $CUDA_VISIBLE_DEVICES"
`;

const SWEEP = `#!/bin/bash
#SBATCH --time=02:00:00
#SBATCH --account=def-lpaull
#SBATCH --cpus-per-task=4
#SBATCH --mem=8G
#SBATCH --array=1-3%2
module load apptainer
mkdir -p results
sleep 2 # Long enough for Slurm to measure.
read -r first last < <(sed -n "\${SLURM_ARRAY_TASK_ID}p" params)
apptainer --quiet exec -B "$PWD:/output" ~/${OWN}/parjob.sif sh /output/count.sh "$first" "$last"
`;

async function shapeLab(): Promise<void> {
  await nameHost(HOST, 'login');
  await asRoot(
    'login',
    `sacctmgr -i add account "$2"; sacctmgr -i add user "$1" account="$2"
     sacctmgr -i modify user "$1" set DefaultAccount=def-lpaull_cpu
     sacctmgr -i delete user "$1" account=science
     install -d -o "$1" /home/{scratch,project/def-lpaull}/"$1"`,
    USER,
    'def-lpaull_cpu,def-lpaull_gpu,def-gberseth_cpu,def-gberseth_gpu,rrg-lpaull_gpu',
  );
  await reshapeSlurm({
    nodeNames: { ggpu101: 'ng10101', 'runner-01': 'nc10101' },
    lines: [
      'AccountingStorageEnforce=associations',
      'JobAcctGatherFrequency=task=1',
      'PartitionName=cpubase_bycore_b1 Nodes=nc10101 MaxTime=3:00:00',
      'PartitionName=cpubase_bycore_b2 Nodes=nc10101 MaxTime=12:00:00',
      'PartitionName=gpubase_bycore_b1 Nodes=ng10101 MaxTime=3:00:00',
      'PartitionName=gpubase_bycore_b2 Nodes=ng10101 MaxTime=12:00:00',
    ],
    submitRules: SUBMIT_RULES,
  });
  await installFile('/usr/local/bin/diskusage_report', QUOTAS, ['login']);
  await installFile('/opt/modules/apptainer', '#%Module\nprepend-path PATH /opt/bin\n');
  await installFile('/etc/profile.d/site.sh', 'module use /opt/modules\n');
  for (const host of ['login', ...NODES]) {
    await asRoot(
      host,
      `mkdir /scratch /project /opt/bin; mv /usr/local/bin/apptainer /opt/bin
       for area in scratch project; do mount --bind /home/$area /$area; done`,
    );
  }
  await asUser(USER, 'mkdir projects; ln -s /project/def-lpaull projects/');
}

describe("the guide to the Alliance's Narval", function () {
  let editor: EditorWindow;
  let restorePath: () => void;
  let array: string;
  let rerun: string;
  walk(this, 'narval', () => editor);
  const duo = duoService();

  before(async () => {
    const docker = path.join(process.env.HPC_LAB!, 'docker');
    mkdirSync(docker);
    restorePath = standInForDocker(docker, await saveDockerImage(`${docker}/image`));
    await shapeLab();
    editor = await openFirstEditor({ 'files.autoSave': 'off' });
    writeFiles(editor.profile.workspace, {
      Dockerfile: 'FROM python:3.9\nCOPY count.sh .\n',
      'count.sh':
        'set -e\nnumbers=$(busybox seq "$1" "$2")\necho $numbers >"/output/results/$1.txt"\n',
      params: '1 3\n4 six\n7 9\n',
    });
  });
  afterEach('Duo asks at the first step alone', function () {
    assert.equal(duo.challenges, this.currentTest === this.currentTest!.parent!.tests[0] ? 1 : 0);
  });
  after(() => restorePath());

  it('logs in with a key and a push, and finds the accounts and quotas', async () => {
    await addCluster(editor, { site: /^Digital Research/, cluster: /^narval$/, user: USER });
    await trustHost(editor, HOST);
    await editor.pick(/Duo Push/);
    await editor.notification(/your accounts: ((def-[a-z]+|rrg-lpaull)[,.] ){3}/).waitFor();
    await editor.row(/Home.*% of 46.6 GiB/).waitFor();
    assert.deepEqual(duo.choices, ['push1']);
  });

  it('is asked which account pays for a first job, in the project space', async () => {
    await editor.runCommand('HPC: Set Project Folder');
    await editor.answer('The folder on narval', `~/${OWN}/sweep`);
    await createFile(editor, 'simple_job.sh', HELLO);
    await onFile(editor, 'simple_job.sh', 'Submit to Cluster');
    await editor.quickInput.getByText('Which account pays?').waitFor();
    await editor.screenshot('narval-accounts');
    await editor.pick('def-gberseth');
    const id = await submittedJob(editor);
    await untilState(id, 'COMPLETED');
    assert.deepEqual(
      [await jobField(id, 'Account'), await jobField(id, 'Partition')],
      ['def-gberseth_cpu', 'cpubase_bycore_b1'],
    );
    const log = `/project/def-lpaull/${USER}/sweep/slurm-${id}.out`;
    assert.equal(await asUser(USER, 'cat "$1"', log), 'Hello HPC world !');
  });

  it('submits a GPU job with no partition to choose', async () => {
    await editor.clearNotifications();
    await createFile(editor, 'gpu_job.sh', GPU_JOB);
    await editor.runCommand('HPC: Check on Cluster');
    await editor.notification(/would start it now.* No problems found/).waitFor();
    await onFile(editor, 'gpu_job.sh', 'Submit with Options');
    await editor.quickInput.getByText('the site picks it').waitFor();
    await editor.screenshot('narval-options');
    await editor.pick(/^Submit/);
    const id = await submittedJob(editor);
    assert.deepEqual(
      [await jobField(id, 'Account'), await jobField(id, 'Partition')],
      ['rrg-lpaull_gpu', 'gpubase_bycore_b2'],
    );
  });

  it('turns a Dockerfile into an image, as the nodes have no internet', async () => {
    await editor.clearNotifications();
    await onFile(editor, 'Dockerfile', 'Build Image');
    await editor.pick('def-lpaull');
    await editor.pick('Save As');
    await editor.answer('Its path on the cluster', `~/${OWN}/parjob.sif`);
    await editor.pick(/^Start.*This computer builds/);
    await editor.notification('parjob.sif is ready').waitFor({ timeout: 120_000 });
  });

  it('runs an array from a parameter file, and reads why one task failed', async () => {
    await editor.clearNotifications();
    await createFile(editor, 'sweep.sh', SWEEP);
    await onFile(editor, 'sweep.sh', 'Submit to Cluster');
    array = await submittedJob(editor);
    await eventually('it has ended', async () => !(await asUser(USER, 'squeue -h --me')));
    await refreshJobs(editor);
    await editor.row(/sweep.sh\s*1 failed · 2 completed/).click();
    await chooseOnRow(editor, `${array}_2`, 'Open Log', editor.line(/^Usage:.seq/));
  });

  it('corrects the parameter, and reruns that task alone', async () => {
    writeFiles(editor.profile.workspace, { params: '1 3\n4 6\n7 9\n' });
    await chooseOnRow(
      editor,
      /sweep.sh\s*1 failed/,
      'Rerun Failed Tasks',
      editor.dialog.getByText('array 2%2'),
    );
    await editor.screenshot('narval-rerun');
    await editor.clickButton("Today's Code");
    rerun = await submittedJob(editor);
    await untilState(`${rerun}_2`, 'COMPLETED');
    assert.equal(await asUser(USER, 'squeue -hr -t all -j "$1" -o %i', rerun), `${rerun}_2`);
  });

  it('reads its efficiency', async () => {
    await eventually('accounting has its end', () =>
      asUser(USER, 'sacct -n -j "$1.batch" -o State | grep COMPLETED', `${rerun}_2`),
    );
    await refreshJobs(editor);
    await editor.row(new RegExp(`${rerun} sweep.sh\\s*1 completed`)).click();
    await chooseOnRow(
      editor,
      `${rerun}_2`,
      'Open Job Page',
      editor.webview.getByText("From Slurm's accounting"),
    );
    const table = await editor.webview.locator('table').first().innerText();
    assert.match(
      table,
      /CPUs\s+4\s+[\d.]+\s+\d+%\s+Memory\s+8 GiB\s+[\d.]+ \w*B\s+\d+%\s+Time\s+2h/,
    );
    await editor.webview.getByText(/It kept [\d.]+ of its 4 CPUs busy/).waitFor();
  });

  it('downloads the results into the workspace', async () => {
    await editor.clearNotifications();
    await chooseOnRow(
      editor,
      `${rerun} sweep.sh`,
      'Download Results',
      editor.quickInput.getByText('Download Results of Job'),
    );
    await editor.screenshot('narval-results');
    await editor.clickButton('OK', editor.quickInput);
    await editor.notification(/Downloaded \d files/).waitFor();
    assert.deepEqual(
      [1, 4, 7].map((first) => readLocal(editor, `results/${first}.txt`)),
      ['1 2 3\n', '4 5 6\n', '7 8 9\n'],
    );
  });
});
