import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { diagnose } from '../../../../src/features/attach/diagnose';
import { attaching, obstacles } from '../../../support/attaching';
import { endSharedLogins } from '../../../support/credentials';
import { busyboxImage } from '../../../support/images';
import { asRoot, HOME, onLogin, wrapProgram } from '../../../support/lab';
import { Laptop } from '../../../support/laptop';

describe('diagnosing an attach', () => {
  const laptop = new Laptop();
  const { attach } = attaching(laptop);
  const block = obstacles();
  const server = { folder: '.vscode-server', downloadHost: 'localhost' };

  /** The checks that did not pass, each with the labels of its fixes. */
  async function faults(jobId: string | undefined): Promise<Record<string, string>> {
    const patient = { jobId, serverFor: ({ alias }: { alias: string }) => ({ alias, server }) };
    const checks = await diagnose(laptop.workbench, laptop.cluster, patient);
    return Object.fromEntries(
      checks
        .filter(({ verdict }) => verdict !== 'passed')
        .map(({ name, verdict, detail, fixes = [] }) => [
          name,
          `${verdict}: ${detail} -> ${fixes.map(({ label }) => label).join(', ')}`,
        ]),
    );
  }

  async function onlyFault(
    jobId: string | undefined,
    name: string,
    expected: RegExp,
  ): Promise<void> {
    const found = await faults(jobId);
    assert.deepEqual(Object.keys(found), [name]);
    assert.match(found[name]!, expected);
  }

  it('names the hop that fails #full', async () => {
    await wrapProgram('curl', 'exit 0');
    const { alias, jobId, node } = await attach();
    assert.deepEqual(await faults(jobId), {});

    const config = fs.readFileSync(laptop.userConfig, 'utf8');
    fs.writeFileSync(laptop.userConfig, `Host hlrn-*\n  Port 22\nMatch all\n${config}`);
    await onlyFault(
      jobId,
      `From this computer, as ${alias}`,
      /A block of your own overrides.*Move the Include line/,
    );
    fs.writeFileSync(laptop.userConfig, config.replace(/^Include.*/, ''));
    await onlyFault(
      jobId,
      'Your SSH config',
      /doesn't include the aliases of HPC Workbench.*-> Add the Include Line/,
    );
    fs.writeFileSync(laptop.userConfig, config);

    await block.noForwarding();
    await endSharedLogins();
    await onlyFault(
      jobId,
      `From this computer, as ${alias}`,
      /forwarding request failed.*Use the Relay/,
    );
    await block.firewall(node);
    await onlyFault(jobId, 'From the login node to the job', /can't reach .*Use the Relay/);
    await onLogin('scancel "$1"', jobId);
    await onlyFault(jobId, 'The job', /has ended.*-> Attach Again/);
    laptop.use({ host: 'nobody@login' });
    await onlyFault(jobId, 'The login node', /-> Connect/);
  });

  it('finds a server for another architecture, no internet, and broken locks on NFS', async () => {
    await wrapProgram('flock', 'exit 1');
    await wrapProgram('stat', '[[ $1 == -f && $3 == %T ]] && echo nfs || /usr/bin/stat "$@"');
    await onLogin(
      `mkdir -p .vscode-server/bin/1; { head -c 18 /bin/sh; printf '\\x15\\0'; } >.vscode-server/bin/1/node`,
    );
    const found = await faults((await attach()).jobId);
    assert.deepEqual(Object.keys(found), ['Architecture', 'Internet on the node', 'Lock files']);
    assert.match(
      found.Architecture!,
      /^failed: The installed server is for ppc64le.*-> Keep a server for/,
    );
    assert.match(found['Internet on the node']!, /^warning: .*-> Download it on this computer/);
    assert.match(
      found['Lock files']!,
      /^failed: .* on nfs, where locks fail. -> Keep lock files in \/tmp/,
    );
  });

  it("finds a full disk, and the container's own C library #full", async () => {
    const folder = `${HOME}/.vscode-server`;
    await onLogin('mkdir "$1"', folder);
    await asRoot('ggpu101', 'mount -t tmpfs -o size=4k,mode=777 full "$1"', folder);
    try {
      const container = { runtime: 'apptainer' as const, image: await busyboxImage() };
      const found = await faults(
        (await attach({ sbatchArgs: ['-w', 'ggpu101'], environment: { container } })).jobId,
      );
      assert.match(
        found["Room for the editor's server"]!,
        /No space left.*-> What Is Using My Space/,
      );
      assert.match(found['C library']!, /There is no glibc, and the server needs 2.28/);
    } finally {
      await asRoot('ggpu101', 'umount --lazy "$1"', folder);
    }
  });
});
