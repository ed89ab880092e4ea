import assert from 'node:assert/strict';
import { posix } from 'node:path';
import { copyDueFiles, reportSpace } from '../../../../src/features/storage/operations';
import { cancelJobs } from '../../../../src/features/jobs/operations';
import { checkNotPurged, listDue } from '../../../../src/features/storage/purge';
import { scan, type Part } from '../../../../src/features/storage/scan';
import { submit } from '../../../../src/features/submit/submit';
import { eventually } from '../../../support/eventually';
import { HOME, isRunning, jobField, onLogin, wrapProgram } from '../../../support/lab';
import { Laptop, workspaceFile } from '../../../support/laptop';
import { AWKWARD_NAMES } from '../../../support/names';
import { SCRATCH, smallScratch } from '../../../support/smallScratch';

const KIB = 1024;
const FILL = 'fill() { mkdir -p -- "${1%/*}"; head -c "$2"K /dev/zero >"$1"; };';
const outline = ({ parts }: Part): unknown[] =>
  parts.map((part) => [part.path.slice(HOME.length + 1), part.bytes / KIB, part.files]).sort();

describe('cleaning up', () => {
  const laptop = new Laptop();
  smallScratch();

  it('counts as du does, by size and by files, and follows no link', async () => {
    await onLogin(
      `${FILL} fill "./$1/deep/er/a" 400; fill "./$1/b" 100; ln "./$1/b" "./$1/deep/../c"
      mkdir many; (cd many; seq 600 | xargs touch); fill ${SCRATCH}/big 4000; ln -s ${SCRATCH} scratch`,
      ' odd\nname',
    );
    await laptop.cluster.connect();
    const found = await laptop.cluster.run(scan(HOME));
    const [kib, files] = (await onLogin('du -sk .; du -s --inodes .')).match(/\d+/g)!.map(Number);
    assert.deepEqual([found.bytes, found.files, found.ending], [kib! * KIB, files! - 1, 'whole']);
    assert.deepEqual(outline(found), [
      [' odd\nname', 500, 5],
      ['.ssh', 4, 2],
      ['many', 0, 601],
    ]);
    assert.deepEqual(outline(found.parts.find(({ bytes }) => bytes === 500 * KIB)!).at(-1), [
      ' odd\nname/deep',
      400,
      3,
    ]);

    assert.equal((await laptop.cluster.run(scan(`${HOME}/scratch`))).path, SCRATCH);
    const cut = await laptop.cluster.run(scan(HOME, { seconds: 60, files: 100 }));
    assert.ok(cut.ending === 'cut' && cut.files <= 100);
    await onLogin('chmod 0 many');
    assert.equal((await laptop.cluster.run(scan(HOME))).ending, 'closed');
  });

  it('stops a scan at its time limit, or when it is cancelled', async () => {
    await wrapProgram('find', '/usr/bin/find "$@"; exec sleep 611');
    await laptop.cluster.connect();
    const late = await laptop.cluster.run(scan(HOME, { seconds: 1, files: 100 }));
    assert.equal(late.ending, 'cut');

    const controller = new AbortController();
    const report = reportSpace(laptop.workbench, laptop.cluster, HOME, controller.signal);
    await eventually('it runs', () => isRunning('sleep 611'));
    controller.abort();
    await assert.rejects(report, { kind: 'cancelled' });
    await eventually('it has gone', async () => !(await isRunning('sleep 611')));
  });

  it('knows the usual culprits, and spares what is in use or is no cache', async () => {
    await onLogin(`${FILL} echo 'export HF_HOME=~/hf PIP_CACHE_DIR=~' >.bash_profile
      for server in bin/{0a1b,2c3d,4e5f} cli/servers/Stable-{6a7b,8c9d}; do fill .vscode-server/$server/node 8; done
      touch -d '1 week ago' .vscode-server/bin/* .vscode-server/cli/servers/Stable-6a7b
      fill .apptainer/cache/blob/a 40; fill .apptainer/keys/a 4; fill .cache/pip/http-v2/a 32
      fill miniforge3/pkgs/urls.txt 24; fill miniforge3/envs/a/b 4
      fill hf/hub/models--bert/blobs/a 16; fill hf/token 4
      fill ${SCRATCH}/hf/hub/models--far/a 4; ln -s ${SCRATCH}/hf .cache/huggingface`);
    await laptop.cluster.connect();
    const running = new AbortController();
    const server = {
      argv: ['sh', '-c', 'touch up; sleep 612; true', `${HOME}/.vscode-server/bin/2c3d/node`],
      parse: () => 0,
    };
    laptop.cluster.run(server, running.signal).catch(() => undefined);
    await eventually('a server runs', () => onLogin('ls up'));
    const { culprits } = await reportSpace(laptop.workbench, laptop.cluster, HOME).finally(() =>
      running.abort(),
    );
    assert.deepEqual(
      culprits.map(
        ({ kind, realPath, bytes }) => `${kind} ${realPath.slice(HOME.length)} ${bytes / KIB}`,
      ),
      [
        'apptainer /.apptainer/cache 40',
        'pip /.cache/pip/http-v2 32',
        'conda /miniforge3/pkgs 24',
        'huggingface /hf/hub/models--bert 16',
        'server /.vscode-server/bin/0a1b 8',
        'server /.vscode-server/bin/4e5f 8',
        'server /.vscode-server/cli/servers/Stable-6a7b 8',
      ],
    );
  });

  it('offers the own folders that no live job uses, wherever their project is #full', async () => {
    const { workbench, cluster } = laptop;
    const inOwnFolder = async (project: string) => {
      const file = workspaceFile(
        'job.sh',
        '#!/bin/sh\n#SBATCH --hold -D /tmp\n',
        `file:///${project}`,
      );
      if (project === 'mapped')
        await workbench.projects.map(cluster, file.folder, `${HOME}/link/a b`);
      const { jobId } = await submit(workbench, cluster, file, { wantsOwnFolder: true });
      const script = await onLogin('realpath "$1"', await jobField(jobId, 'Command'));
      return { jobId, copy: posix.dirname(script) };
    };
    const offered = async (folder: string) =>
      (await reportSpace(workbench, cluster, folder)).culprits
        .map(({ kind, realPath }) => `${kind} ${realPath}`)
        .sort();
    await onLogin('mkdir -p "real/a b/hpc-runs/notes"; ln -s real link');
    const [ours, mapped] = [await inOwnFolder('thesis'), await inOwnFolder('mapped')];
    await inOwnFolder('thesis');
    assert.deepEqual(await offered(HOME), []);

    await cancelJobs(workbench, cluster, [ours.jobId, mapped.jobId]);
    assert.deepEqual(await offered(HOME), [`runs ${ours.copy}`, `runs ${mapped.copy}`]);
    assert.deepEqual(await offered(`${HOME}/link`), [`runs ${mapped.copy}`]);

    await wrapProgram('squeue', 'exit 1');
    await cluster.connection.disconnect();
    await cluster.connect();
    assert.deepEqual(await offered(HOME), []);
  });

  it('lists the files that a purge will take, and copies them without touching them', async () => {
    await onLogin(
      `cd ${SCRATCH}; mkdir run ~/safe; for name; do echo "$name" >"run/$name"; done
      touch -d '-25 days -1 hour' -- run/*; echo x | tee late fresh >gone; chmod 640 late
      touch -d '-40 days' late gone; touch -m -d '-40 days' fresh; echo mine >~/safe/late`,
      ...AWKWARD_NAMES,
    );
    const times = () => onLogin(`find ${SCRATCH} -type f ! -name gone -printf '%A@ %T@ %C@\\n'`);
    const before = await times();
    await laptop.cluster.connect();
    const due = await laptop.cluster.run(listDue(SCRATCH, 30));
    assert.deepEqual([due.withinDays, due.isWhole], [8, true]);
    assert.deepEqual(
      due.files.map(({ path, daysLeft }) => `${daysLeft} ${path}`).sort(),
      ['0 gone', '0 late', ...AWKWARD_NAMES.map((name) => `4 run/${name}`)].sort(),
    );
    assert.equal(
      (await laptop.cluster.run(listDue(SCRATCH, 30, { seconds: 60, files: 3 }))).isWhole,
      false,
    );

    await onLogin(`rm ${SCRATCH}/gone`);
    for (let round = 0; round < 2; round++) {
      const skipped = await copyDueFiles(laptop.cluster, SCRATCH, due.files, `${HOME}/safe`);
      assert.deepEqual(
        skipped.map(({ path }) => path),
        ['gone'],
      );
    }
    assert.equal(await times(), before);
    assert.equal(
      await onLogin(
        `diff -r ${SCRATCH}/run safe/run; cd safe; ls -A | xargs; cat late*; stat -c %a late run`,
      ),
      'late late.~1~ run\nx\nmine\n640\n700',
    );
  });

  it('copies to no folder that is purged too, and stops when there is no room', async () => {
    await onLogin(`ln -s ${SCRATCH} scratch; head -c 9000000 /dev/zero >big`);
    await laptop.cluster.connect();
    const areas = [
      { name: 'Home', path: HOME },
      { name: 'Scratch', path: SCRATCH, purgeDays: 30 },
    ];
    await checkNotPurged(laptop.cluster, areas, `${HOME}/new`);
    await assert.rejects(checkNotPurged(laptop.cluster, areas, `${HOME}/scratch/new`), /is purged/);
    const copy = copyDueFiles(
      laptop.cluster,
      HOME,
      [{ path: 'big', size: 9e6, daysLeft: 0 }],
      SCRATCH,
    );
    await assert.rejects(copy, { kind: 'file-system-full' });
    assert.equal(await onLogin(`ls -A ${SCRATCH}`), '');
  });
});
