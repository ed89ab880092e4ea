import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { attaching, obstacles, ssh } from '../support/attaching';
import { formatTime, race, report } from '../support/bench';
import { eventually } from '../support/eventually';
import { emptyQueue } from '../support/lab';
import { Laptop } from '../support/laptop';

const MEGABYTES = 400;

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
    const ratio = (ours! / byHand!).toFixed(2);
    report(
      'Attach, to a first command',
      `${formatTime(ours!)}, ${ratio} times`,
      `${formatTime(byHand!)}: sbatch, squeue and ssh by hand`,
    );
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
    const read = (destination: string[]) => () =>
      once(
        spawn('ssh', [...destination, `head -c ${MEGABYTES}MB /dev/zero`], { stdio: 'ignore' }),
        'exit',
      ).then(([status]) => {
        if (status !== 0) throw new Error(`ssh exited with ${status}`);
      });
    const [forward, relay, jump] = (await race(destinations.map(read), 3)).map(
      (ms) => (1000 * MEGABYTES) / ms,
    );
    for (const [route, rate] of Object.entries({ forward, relay })) {
      const share = `${rate!.toFixed(0)} MB/s, ${((100 * rate!) / jump!).toFixed(0)}%`;
      report(
        `${MEGABYTES} MB from a job, by ${route}`,
        share,
        `${jump!.toFixed(0)} MB/s: ProxyJump`,
      );
    }
  });
});
