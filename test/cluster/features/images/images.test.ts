import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { machine, tmpdir } from 'node:os';
import * as path from 'node:path';
import { parse } from 'smol-toml';
import type { AwaitedBuild } from '../../../../src/features/images/awaitedBuilds';
import {
  blameDefinition,
  blameDockerfile,
  blamePackages,
} from '../../../../src/features/images/blame';
import { startBuild, type Build } from '../../../../src/features/images/build';
import { joinContexts } from '../../../../src/features/images/buildContext';
import { definitionContext } from '../../../../src/features/images/definition';
import { dockerContext } from '../../../../src/features/images/dockerfile';
import type { Blamer } from '../../../../src/features/images/fault';
import { finishBuild } from '../../../../src/features/images/operations';
import { buildOptions, nodeArchitecture } from '../../../../src/features/images/jobOptions';
import { withSavedImage } from '../../../../src/features/images/laptopImage';
import { findBuildFolders } from '../../../../src/features/images/folders';
import { tokenFor } from '../../../../src/features/images/runtime';
import { readLog } from '../../../../src/features/jobs/logs/jobLog';
import { cancelJobs } from '../../../../src/features/jobs/operations';
import { buildsIn, hasUnfinishedWork } from '../../../../src/features/shared/unfinished';
import type { Workbench } from '../../../../src/features/workbench';
import { edf } from '../../../../src/languages/edf';
import { nodeGroups } from '../../../../src/slurm/facts';
import { GONE } from '../../../../src/slurm/job';
import { makeScratch, publishPackages, SCRATCH, treeOf } from '../../../support/builds';
import { saveDockerImage, serveRegistry, standInForDocker } from '../../../support/docker';
import { eventually } from '../../../support/eventually';
import { deadProcessId } from '../../../support/helpers';
import { busyboxImage } from '../../../support/images';
import { disableAccounting, forgetEndedJobs } from '../../../support/jobs';
import { asRoot, HOME, jobField, onLogin, untilState, wrapProgram } from '../../../support/lab';
import { Laptop } from '../../../support/laptop';
import { useProfile } from '../../../support/profiles';

type Order = Pick<Build, 'method' | 'source' | 'output'> & Partial<Build>;

describe('building images and environments', () => {
  const laptop = new Laptop();
  let folder: string;
  let archive: string;

  before(async () => {
    folder = mkdtempSync(path.join(tmpdir(), 'hpc-images-'));
    archive = await saveDockerImage(`${folder}/image`);
  });
  beforeEach(async () => {
    await makeScratch();
    await onLogin(`echo 'export SCRATCH=${SCRATCH} PATH=~/bin:$PATH' >.bash_profile`);
  });
  after(async () => {
    rmSync(folder, { recursive: true });
    await asRoot('login', `rm -r ${SCRATCH}`);
  });

  async function start(order: Order): Promise<string> {
    const { workbench, cluster } = laptop;
    const places = await findBuildFolders(cluster);
    const sbatchArgs = buildOptions(cluster.site, await cluster.run(nodeGroups()), undefined);
    const rest = { folder: '.', context: joinContexts([]), sbatchArgs };
    return startBuild(workbench, cluster, places, { ...rest, ...order });
  }

  async function build(order: Order, blame?: Blamer): Promise<string> {
    const jobId = await start(order);
    await finishBuild(laptop.workbench, laptop.cluster, jobId, { blame });
    return jobId;
  }

  async function fromDefinition(
    output: string,
    body: string,
    files = {},
  ): Promise<[Order, Blamer]> {
    const text = `Bootstrap: localimage\nFrom: ${await busyboxImage()}\n${body}`;
    const tree = treeOf({ ...files, 'images/my lab.def': text });
    const sent = await definitionContext(tree, 'images/my lab.def', text);
    const order = { ...sent, method: 'definition', source: './my lab.def', output } as const;
    return [order, (log) => blameDefinition(text, log)];
  }

  const inImage = (image: string, command: string): Promise<string> =>
    onLogin('/usr/local/bin/apptainer -s exec "$1" sh -c "$2"', image, command);

  it("builds a definition on a node, with its files, the site's module and no cache at home", async () => {
    await onLogin(`mkdir modules; printf '#%%Module\\nsetenv FROM_MODULE loaded\\n' >modules/boxes
      echo 'module use ~/modules; export APPTAINER_CACHEDIR=~/cache APPTAINER_BIND=/none' >>.bash_profile`);
    await useProfile(laptop, 'containers: { module: boxes }');
    const output = `${SCRATCH}/it's $mine/lab.sif`;
    const files = { 'images/a b.txt': 'one\n', 'tools/run.sh': 'echo two\n', 'images/big': '' };
    const body = `%setup
  echo $FROM_MODULE $APPTAINER_CACHEDIR $SLURM_JOB_ID $(hostname) >$APPTAINER_ROOTFS/made
%files
  "a b.txt" /opt/a
  ../tools/*.sh /opt/
%post
  id -u >>/made
`;
    const jobId = await build(...(await fromDefinition(output, body, files)));
    const made = `loaded ${SCRATCH}/hpc-workbench/cache/apptainer ${jobId} ${await jobField(jobId, 'NodeList')}`;
    assert.equal(await inImage(output, 'cat /made /opt/a; /opt/run.sh'), `${made}\n0\none\ntwo`);
    assert.deepEqual(
      laptop.cluster.images.reading.last?.value.map((image) => image.path),
      [output],
    );
    const left = await onLogin(
      `ls -d cache ${SCRATCH}/*/builds/*/context || true; ls "\${1%/*}"`,
      output,
    );
    assert.equal(left, 'lab.sif');
  });

  it('points to the line that failed, and keeps the old image through a failure or a cancel', async () => {
    const output = `${SCRATCH}/kept.sif`;
    await onLogin('echo old >"$1"', output);
    const failing =
      '%post\n  echo start\n  NAME=x\n  nosuch --for "$NAME" \\\n    now\n  echo end\n';
    await assert.rejects(build(...(await fromDefinition(output, failing))), {
      message: /failed at line 6, in %post\. “.*nosuch: not found/,
      blame: { line: 5, section: '%post' },
    });

    const [slow] = await fromDefinition(output, '%post\n  sleep 600\n');
    const jobId = await start(slow);
    await assert.rejects(start(slow), new RegExp(`Job ${jobId} is making ${output} already`));
    await eventually('its log shows it at work', async () =>
      (await readLog(laptop.workbench, laptop.cluster, jobId)).text.includes('+ sleep 600'),
    );
    await cancelJobs(laptop.workbench, laptop.cluster, [jobId]);
    await assert.rejects(finishBuild(laptop.workbench, laptop.cluster, jobId), {
      kind: 'cancelled',
    });
    assert.equal(await onLogin('cat "$1"*', output), 'old');
    await assert.rejects(
      start({ ...slow, output: '/usr/x.sif' }),
      /Can't get ready.*Permission denied/,
    );
  });

  it('leaves a build whose window has gone to one other, also if Slurm has forgotten it', async () => {
    await disableAccounting();
    await forgetEndedJobs();
    const output = `${SCRATCH}/late.sif`;
    const [order] = await fromDefinition(output, '');
    const jobId = await start(order);
    await laptop.workbench.history.of(laptop.cluster).update();
    const windows = [laptop.openWindow(), laptop.openWindow()];
    const adoptions: [Workbench, AwaitedBuild][] = [];
    for (const window of windows) window.builds.onDidAdopt((it) => adoptions.push([window, it]));
    const look = () =>
      Promise.all(windows.map((window) => window.builds.adopt(window.clusters.get('hlrn'))));
    await look();
    assert.equal(adoptions.length, 0);

    laptop.workbench.dispose();
    const file = buildsIn(laptop.storage);
    writeFileSync(
      file,
      readFileSync(file, 'utf8').replace(/(?<="waiter": )\d+/, String(deadProcessId())),
    );
    await untilState(jobId, 'COMPLETED');
    await look();
    assert.equal(adoptions.length, 1);
    const [window, { cluster, ...build }] = adoptions[0]!;
    assert.deepEqual(build, { jobId, kind: 'sif', output });
    await finishBuild(window, cluster, jobId);
    assert.equal(window.history.known(cluster, jobId)!.state, GONE);
    assert.equal(await hasUnfinishedWork([buildsIn(laptop.storage)], [{ name: 'hlrn' }]), false);
  });

  it('pulls from a registry, and shows it the login that has its name', async () => {
    const registry = await serveRegistry(`${folder}/image`);
    try {
      const source = `docker://${registry.host}/private/lab:1.0`;
      const order = { method: 'convert', source, output: `${SCRATCH}/pulled.sif` } as const;
      await assert.rejects(build(order), /UNAUTHORIZED.*add a token/);
      await laptop.workbench.tokens.set({ name: registry.host, user: 'ada', value: 'secret' });
      assert.equal(await tokenFor(laptop.workbench, '10.77.1.1'), undefined);
      await build({ ...order, token: await tokenFor(laptop.workbench, registry.host) });
      assert.equal(await inImage(order.output, 'echo $FROM_DOCKER'), 'yes');
    } finally {
      registry.stop();
    }
  });

  it("builds on the laptop for the nodes' processors, and converts the archive in a job", async () => {
    const restorePath = standInForDocker(folder, archive);
    try {
      await laptop.cluster.connect();
      const architecture = await nodeArchitecture(laptop.cluster, ['-p', 'debug']);
      assert.equal(architecture, machine());
      const output = `${SCRATCH}/converted.sif`;
      const onLaptop = async (text: string): Promise<string> => {
        const tree = treeOf({ Dockerfile: text, 'src/a.py': '', 'data/big': '' });
        const context = await dockerContext(tree, 'Dockerfile', text);
        const blame: Blamer = (log) => blameDockerfile(text, log);
        const run = { architecture: 'aarch64', onOutput() {} };
        return withSavedImage(
          { dockerfile: 'Dockerfile', tag: 't', context, blame },
          run,
          (saved) => {
            const source = `docker-archive:${saved.path}`;
            return build({
              method: 'convert',
              source,
              output,
              context: joinContexts([{ files: [saved] }]),
            });
          },
        );
      };
      await onLaptop('FROM scratch\nCOPY src /src\n');
      assert.equal(await inImage(output, 'echo $FROM_DOCKER'), 'yes');
      assert.match(
        readFileSync(`${folder}/calls`, 'utf8'),
        /^build --platform=linux\/arm64 --tag=t .*\n\.\/Dockerfile\n\.\/src\/a\.py\nsave -o .* t\n$/,
      );
      await assert.rejects(onLaptop('FROM scratch\n\nRUN false\n'), /on this computer at line 3/);
    } finally {
      restorePath();
    }
  });

  it('runs podman and enroot, which are stand-ins, and writes an EDF beside one of that name', async () => {
    await wrapProgram(
      'podman',
      `[[ $1 == unshare ]] && exec "\${@:2}"
       { echo "podman $*"; find . -type f | sort; grep -o '^graphroot = "/dev/shm' "$CONTAINERS_STORAGE_CONF"; } >>~/calls`,
    );
    // Enroot fails after a good import at times.
    await wrapProgram(
      'enroot',
      `echo "enroot \${*:1:4} $6 $ENROOT_CACHE_PATH" >>~/calls; mksquashfs . "$5" -quiet; exit 1`,
    );
    await onLogin(`mkdir .edf; echo 'image = "ubuntu"' >.edf/torch.toml
      ln -s /opt/tools/apptainer/bin/{mk,un}squashfs bin; echo 'export SCRATCH=${SCRATCH}' >>.bash_profile`);
    const text = 'FROM scratch\nCOPY . /app\n';
    const tree = treeOf({ Dockerfile: text, '.dockerignore': 'data', 'a.py': '', 'data/big': '' });
    const output = `${SCRATCH}/torch.sqsh`;
    const context = await dockerContext(tree, 'Dockerfile', text);
    const id = await build({ method: 'podman', source: './Dockerfile', output, context });
    assert.deepEqual((await onLogin('cat calls')).split('\n'), [
      `podman build -t hpc-workbench:${id} -f ./Dockerfile .`,
      ...['./.dockerignore', './Dockerfile', './a.py'],
      'graphroot = "/dev/shm',
      `enroot import -x mount -o podman://hpc-workbench:${id} ${SCRATCH}/hpc-workbench/cache/enroot`,
    ]);
    assert.deepEqual(
      (await laptop.cluster.images.refresh()).map(({ kind, path, base }) => [kind, path, base]),
      [
        ['edf', `${HOME}/.edf/torch-2.toml`, output],
        ['sqsh', output, undefined],
        ['edf', `${HOME}/.edf/torch.toml`, 'ubuntu'],
      ],
    );
    const written = await onLogin('cat .edf/torch-2.toml');
    assert.deepEqual(edf.check({ text: written, encoding: 'utf-8' }, {}), []);
    assert.deepEqual(parse(written).mounts, [`${SCRATCH}:${SCRATCH}`]);
  });

  async function fromPackages(name: string, text: string, output: string): Promise<string> {
    const method = name.endsWith('.yml') ? 'conda' : 'venv';
    const context = await treeOf({ [name]: text }).contentsOf(name);
    return build({ method, source: name, output, context }, (log) => blamePackages(text, log));
  }

  it("makes a venv from the site's wheels where nodes have no internet", async () => {
    await publishPackages();
    const pip = `PIP_CONFIG_FILE=/dev/null PIP_INDEX_URL=file:///none PIP_FIND_LINKS=${SCRATCH}/wheels`;
    await onLogin(`echo 'export ${pip}' >>.bash_profile`);
    await useProfile(laptop, 'nodes: { internet: false }');
    const output = `${(await findBuildFolders(laptop.cluster)).environments}/tools`;
    const jobId = await fromPackages('requirements.txt', 'greeting==1.0\n', output);
    const log = await readLog(laptop.workbench, laptop.cluster, jobId);
    assert.match(log.text, /\)\.\nLooking in links/);
    const python = 'import greeting; print(greeting.TEXT)';
    assert.equal(
      await onLogin('"$1"/bin/python -c "$2"; test ! -e .cache', output, python),
      'hello',
    );
    assert.deepEqual(
      (await laptop.cluster.images.refresh()).map(({ kind, path }) => [kind, path]),
      [['venv', `${SCRATCH}/hpc-workbench/environments/tools`]],
    );
  });

  it('makes a conda environment, and puts it back when making it anew fails', async () => {
    await publishPackages();
    const output = `${SCRATCH}/env`;
    const text = `name: lab\nchannels: [file://${SCRATCH}/channel, nodefaults]\ndependencies:\n  - greeting\n`;
    await fromPackages('environment.yml', text, output);
    await Promise.all([
      assert.rejects(fromPackages('environment.yml', `${text}  - nosuch=2\n`, output), /at line 5/),
      assert.rejects(fromPackages('environment.yml', text, `${SCRATCH}/wheels`), /left alone/),
    ]);
    assert.equal(
      await onLogin(
        `cd ${SCRATCH}; ls -d env*/share/* wheels/*; find ~ hpc-workbench -name greeting | cut -d/ -f1-3`,
      ),
      'env/share/greeting\nwheels/greeting-1.0-py3-none-any.whl\nhpc-workbench/cache/conda',
    );
  });
});
