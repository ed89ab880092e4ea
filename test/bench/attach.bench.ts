import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { attaching, obstacles, ssh } from '../support/attaching';
import { formatRate, formatShare, formatTime, race, report } from '../support/bench';
import { eventually } from '../support/eventually';
import { emptyQueue } from '../support/lab';
import { Laptop } from '../support/laptop';

describe('attaching', () => {
  const laptop = new Laptop();
  const { attach } = attaching(laptop);
  const block = obstacles();
  const byJump = ['-J', 'hlrn', '-o', 'HostKeyAlias=login'];

  it('from the click to a first command', async () => {
    await block.nodeSshd('runner-01');
    await laptop.cluster.connect();
    const sbatchArgs = ['-w', 'runner-01'];
    const [ours, byHand] = await race(
      [
        async () => ssh((await attach({ sbatchArgs }, { preset: 'bench' })).alias, 'true'),
        async () => {
          const id = await ssh('hlrn', 'sbatch --parsable -w runner-01 --wrap "sleep 600"');
          const node = await eventually('it runs', () =>
            ssh('hlrn', 'squeue -h -t R -o %N -j', id),
          );
          await ssh(...byJump, `researcher@${node}`, 'true');
        },
      ],
      9,
      emptyQueue,
    );
    report({
      work: 'Attach, to a first command',
      ours: `${formatTime(ours!)}, ${(ours! / byHand!).toFixed(2)} times`,
      baseline: `${formatTime(byHand!)}: \`sbatch\`, \`squeue\` and \`ssh\` by hand`,
      target: ['1.5 times', ours! <= 1.5 * byHand!],
    });
  });

  it('reads from the node', async () => {
    await block.nodeSshd('runner-01');
    const start = async (route: string) => {
      laptop.use({ route });
      return (await attach({ sbatchArgs: ['-w', 'runner-01'] })).alias;
    };
    const destinations = [
      [await start('forward')],
      [await start('relay')],
      [...byJump, 'researcher@runner-01'],
    ];
    for (const megabytes of [40, 400]) {
      const read = (destination: string[]) => async () => {
        const command = `head -c ${megabytes}MB /dev/zero`;
        const [status] = await once(
          spawn('ssh', [...destination, command], { stdio: 'ignore' }),
          'exit',
        );
        assert.equal(status, 0);
      };
      const [forward, relay, jump] = await race(destinations.map(read), 3);
      for (const [route, ms] of Object.entries({ forward: forward!, relay: relay! })) {
        report({
          work: `${megabytes} MB from a job, by the ${route} route`,
          ours: `${formatRate(megabytes, ms)}, ${formatShare(jump! / ms)}`,
          baseline: `${formatRate(megabytes, jump!)}: \`ProxyJump\``,
          target: route === 'forward' ? ['90%', jump! / ms >= 0.9] : undefined,
        });
      }
    }
  });
});
