import assert from 'node:assert/strict';
import type { Cluster } from '../../../src/cluster/cluster';
import { eventually } from '../../support/eventually';
import { asRoot, exec, KILL_SESSIONS, sbatch } from '../../support/lab';
import { Laptop } from '../../support/laptop';

describe('staying connected', () => {
  const laptop = new Laptop();
  const isFresh = ({ snapshot }: Cluster) =>
    snapshot.connection.status === 'connected' && !snapshot.jobs.error;

  for (const transport of ['openssh', 'builtin']) {
    it(`comes back by itself over ${transport} after sshd is killed and started again`, async () => {
      const jobId = await sbatch('--hold');
      const cluster = laptop.use({ transport });
      await cluster.refresh();
      await asRoot('login', `kill "$(</run/sshd.pid)"; ${KILL_SESSIONS}`);
      try {
        await eventually(
          'a retry has failed',
          () => cluster.snapshot.jobs.error?.kind === 'unreachable',
        );
        assert.equal(cluster.snapshot.jobs.last?.value[0]?.id, jobId);
      } finally {
        await asRoot('login', '/usr/sbin/sshd -E /var/log/sshd.log');
      }
      await eventually('it is back', () => isFresh(cluster));
    });
  }

  it('notices dropped packets, delays no other cluster meanwhile, and comes back #full', async () => {
    laptop.configure('Host other\n HostName login\n ProxyJump gateway', 'Host *\n User researcher');
    laptop.workbench.clusters.configure([
      { name: 'shared', host: 'login' },
      { name: 'builtin', host: 'researcher@login', transport: 'builtin' },
      { name: 'other' },
    ]);
    const clusters = laptop.workbench.clusters.all;
    const [cut, other] = [clusters.slice(0, 2), clusters[2]!];
    await Promise.all(clusters.map((cluster) => cluster.connect().then(() => cluster.refresh())));

    const rule =
      'add table ip cut; add chain ip cut out { type filter hook output priority 0; }; add rule ip cut out ip daddr 10.77.0.2 drop';
    await exec(['/usr/sbin/nft', rule]);
    try {
      const hung = cut[0]!.jobs.tryRefresh().then(() => 'hung');
      assert.equal(await Promise.race([hung, other.jobs.refresh().then(() => 'other')]), 'other');
      const losses = () => laptop.log.filter((line) => /^\w+: The connection was lost/.test(line));
      await eventually('both notice', () => losses().length === 2, 70_000);
      // It was idle all that time, which is not the same as dead.
      assert.equal(laptop.log.filter((line) => line === 'other: connected').length, 1);
      assert.ok(isFresh(other) && !cut.some(isFresh));
    } finally {
      await exec(['/usr/sbin/nft', 'delete table ip cut']);
    }
    await eventually('both are back', () => cut.every(isFresh));
    // A session that was cut off would end during the next test, and start a login shell as it does.
    laptop.workbench.dispose();
    await asRoot('login', KILL_SESSIONS);
  });
});
