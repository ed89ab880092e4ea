import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import * as path from 'node:path';
import { namesIn } from '../../src/storage/files/look';
import { onDisk } from '../../src/transfer/disk';
import type { TransferOptions } from '../../src/transfer/items';
import { download } from '../../src/workflows/files/download';
import { planDownload } from '../../src/workflows/files/downloadPlan';
import { upload } from '../../src/workflows/files/upload';
import { formatTime, median, race, report } from '../support/bench';
import { exec, HOME, onLogin } from '../support/lab';
import { Laptop } from '../support/laptop';

const GIGABYTE = 1e9;
const RUNS = 3;

type Works = Parameters<typeof race>[0];

async function milliseconds(work: () => unknown): Promise<number> {
  return (await race([work], 1))[0]!;
}

describe('benchmarks of files', () => {
  const laptop = new Laptop();
  const folder = path.join(process.env.HPC_LAB!, 'files');
  const local = (...parts: string[]) => path.join(folder, ...parts);
  const send = (names: string[], options?: TransferOptions) => {
    const sources = names.map((name) => onDisk(local(name), statSync(local(name)).size));
    const files = sources.map((source, index) => ({ ...source, path: names[index]! }));
    return upload(laptop.cluster, `${HOME}/up`, files, options);
  };
  const fetch = async (name: string) => {
    const plan = await planDownload(laptop.cluster, [`${HOME}/${name}`]);
    assert.deepEqual(await download(laptop.cluster, plan, local('down')), []);
  };
  const tidyUp = () => onLogin('rm -rf up');
  const tidyDown = async () => rmSync(local('down'), { recursive: true });

  // In memory, as the cluster's files are, so that no disk sets the pace.
  before(async () => {
    mkdirSync(folder);
    await exec(['mount', '-t', 'tmpfs', 'files', folder]);
    await exec(['sh', '-c', `head -c ${GIGABYTE} /dev/urandom >"$0"`, local('large')]);
  });
  after(() => exec(['umount', folder]));

  for (const shareLogin of [true, false]) {
    const way = shareLogin ? 'ControlMaster' : 'no ControlMaster';

    it(`moves a gigabyte with ${way}`, async () => {
      laptop.ssh = { shareLogin };
      await laptop.cluster.connect();
      async function compare(work: string, works: Works, tidy: () => unknown) {
        const before = process.memoryUsage.rss();
        let peak = before;
        const watch = setInterval(() => (peak = Math.max(peak, process.memoryUsage.rss())), 50);
        const [ours, scp, tuned] = await race(works, RUNS, tidy).finally(() =>
          clearInterval(watch),
        );
        const rate = (ms: number) => `${(GIGABYTE / ms / 1000).toFixed(0)} MB/s`;
        const share = `${((100 * scp!) / ours!).toFixed(0)}% of scp`;
        const memory = `${((peak - before) / 1e6).toFixed(0)} MB more memory`;
        report(
          `${work} 1 GB, ${way}`,
          `${rate(ours!)}, ${share}, ${memory}`,
          `${rate(scp!)}: scp; ${rate(tuned!)} with our cipher`,
        );
      }
      const scps = (from: string, to: string) =>
        [[], ['-c', 'aes256-gcm@openssh.com']].map(
          (cipher) => () => exec(['scp', ...cipher, from, to]),
        );
      await compare('Upload', [() => send(['large']), ...scps(local('large'), 'hlrn:up')], tidyUp);
      await onLogin(`head -c ${GIGABYTE} /dev/urandom >large`);
      await compare(
        'Download',
        [() => fetch('large'), ...scps('hlrn:large', local('down'))],
        tidyDown,
      );
    });

    it(`refreshes during an upload on a slow link with ${way}`, async () => {
      laptop.ssh = { shareLogin };
      await laptop.cluster.connect();
      // A home router's queue, which holds seconds of data.
      const limit = 'root tbf rate 10mbit burst 32kb latency 2s'.split(' ');
      await exec(['tc', 'qdisc', 'add', 'dev', 'login', ...limit]);
      const stop = new AbortController();
      let bytes = 0;
      try {
        const onProgress = (progress: { bytes: number }) => (bytes = progress.bytes);
        const sending = send(['large'], { signal: stop.signal, onProgress });
        const times: number[] = [];
        const elapsed = await milliseconds(async () => {
          while (bytes < 20e6) times.push(await milliseconds(() => laptop.cluster.jobs.refresh()));
        });
        stop.abort();
        await assert.rejects(sending, { kind: 'cancelled' });
        const idle = await exec(['ssh', 'hlrn', 'true']).then(() =>
          milliseconds(() => laptop.cluster.jobs.refresh()),
        );
        const rate = `${((8 * bytes) / elapsed / 1000).toFixed(1)} Mbit/s`;
        report(
          `Refresh during an upload at 10 Mbit/s, ${way}`,
          `${median(times).toFixed(0)} ms, at worst ${Math.max(...times).toFixed(0)} ms, sending ${rate}`,
          `${idle.toFixed(0)} ms: the idle link`,
        );
      } finally {
        await exec(['tc', 'qdisc', 'del', 'dev', 'login', 'root']);
      }
    });
  }

  it('moves 5,000 small files', async () => {
    const names = Array.from({ length: 5000 }, (_, index) => `small/${index % 100}/${index}.py`);
    for (const name of names) {
      mkdirSync(path.dirname(local(name)), { recursive: true });
      writeFileSync(local(name), randomBytes(4000));
    }
    names.sort();
    await laptop.cluster.connect();
    async function compare(work: string, works: Works, tidy: () => unknown) {
      const [ours, scp] = (await race(works, RUNS, tidy)).map(formatTime);
      report(`${work} 5,000 files of 4 kB in 100 folders`, ours!, `${scp}: scp -r`);
    }
    const up = [() => send(names), () => exec(['scp', '-r', local('small'), 'hlrn:up'])];
    await compare('Upload', up, tidyUp);
    await exec(['scp', '-r', local('small'), 'hlrn:']);
    const down = [() => fetch('small'), () => exec(['scp', '-r', 'hlrn:small', local('down')])];
    await compare('Download', down, tidyDown);
  });

  it('lists 50,000 entries', async () => {
    await onLogin('mkdir many; cd many; seq -f sample-%06g.png 50000 | xargs touch');
    await laptop.cluster.connect();
    laptop.log = [];
    const list = async () =>
      assert.equal((await laptop.cluster.run(namesIn(`${HOME}/many`))).length, 50_000);
    const [ours, sftp] = await race(
      [list, () => exec(['sftp', '-b', '-', 'hlrn'], 'ls -1 many\n')],
      RUNS,
    );
    const requests = laptop.log.filter((line) => line.includes('look')).length / RUNS;
    report(
      'List a folder of 50,000 entries',
      `${formatTime(ours!)}, ${requests} request`,
      `${formatTime(sftp!)}: ls in sftp`,
    );
  });
});
