import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { discardDownload, download } from '../../../src/features/files/download';
import { planDownload } from '../../../src/features/files/downloadPlan';
import { discardUpload, upload } from '../../../src/features/files/upload';
import { onDisk } from '../../../src/remote/transfer/disk';
import { draftName } from '../../../src/remote/transfer/drafts';
import {
  inMemory,
  type TransferProgress,
  type UploadFile,
} from '../../../src/remote/transfer/items';
import { eventually } from '../../support/eventually';
import { scratchFolder } from '../../support/helpers';
import { exec, HOME, KILL_SESSIONS, onLogin, sshdLogCount, wrapProgram } from '../../support/lab';
import { Laptop } from '../../support/laptop';
import { AWKWARD_NAMES } from '../../support/names';
import { SCRATCH, smallScratch } from '../../support/smallScratch';

const LARGE = randomBytes(20_000_000);
const UP = `${HOME}/up`;
const md5 = (content: Uint8Array) => createHash('md5').update(content).digest('hex');
const md5There = async (path: string) => (await onLogin('md5sum <"$1"', path)).slice(0, 32);
const file = (path: string, content: string | Buffer, rest = {}): UploadFile => ({
  ...inMemory(Buffer.from(content)),
  path,
  ...rest,
});

/** Options for a transfer that does something once, when some of it has been moved. */
function partWay(act: (stop: () => void) => unknown) {
  const controller = new AbortController();
  let hasActed = false;
  const onProgress = ({ bytes }: TransferProgress) => {
    if (bytes < 500_000 || hasActed) return;
    hasActed = true;
    void act(() => controller.abort());
  };
  return { signal: controller.signal, onProgress };
}

describe('transfers', () => {
  const laptop = new Laptop();
  const local = scratchFolder();
  smallScratch();
  const fetch = async (paths: string[], options = {}) => {
    const plan = await planDownload(laptop.cluster, paths);
    return [...plan.skipped, ...(await download(laptop.cluster, plan, local(), options))];
  };

  const ways = [
    ['ControlMaster', {}, {}, 2],
    ['a login that we hold, as on Windows', {}, { canMultiplex: false }, 2],
    ['a login that is not shared', {}, { shareLogin: false }, 1],
    ['the built-in client', { transport: 'builtin' }, {}, 2],
  ] as const;
  for (const [way, entry, ssh, channels] of ways) {
    it(`carries any name both ways over ${way}, and logs in once`, async () => {
      await onLogin(`echo 'echo >>~/shells' >.bash_profile`);
      const logins = await sshdLogCount('Accepted');
      laptop.ssh = ssh;
      await laptop.use(entry).connect();
      const names = [...AWKWARD_NAMES, '.hidden', '*', 'back\\slash', 'ends\n', 'é'.repeat(127)];
      const files = [
        ...names.map((name) => file(`${name}/${name}`, name)),
        file('empty', ''),
        file('-large\n', LARGE),
      ];
      // Held back until the second channel, where there is one, has started.
      const waiting = file('last', '');
      let shells = 0;
      waiting.read = async function* () {
        await eventually(
          'it starts',
          async () => Number(await onLogin('wc -l <shells')) >= channels,
        );
        // Counted now: as a channel closes, login.sh goes on to a plainer shell, which ends at once.
        shells = Number(await onLogin('wc -l <shells'));
        yield Buffer.of();
      };
      await upload(laptop.cluster, UP, [...files, waiting]);
      assert.equal(shells, channels);
      assert.equal(await md5There('up/-large\n'), md5(LARGE));

      assert.deepEqual(await fetch([UP]), []);
      for (const name of names)
        assert.equal(fs.readFileSync(local('up', name, name), 'utf8'), name);
      assert.ok(fs.readFileSync(local('up', '-large\n')).equals(LARGE));
      assert.deepEqual(
        fs.readdirSync(local('up')).sort(),
        [...names, 'empty', '-large\n', 'last'].sort(),
      );
      assert.equal(await sshdLogCount('Accepted'), logins + 1);
      await eventually('its channel has closed', async () => {
        const servers = await exec(['pgrep', '-fx', 'bash .* hpc-workbench']);
        // A server and its heartbeat.
        return servers.split('\n').length === 2;
      });
    });
  }

  it('keeps times and modes, small or large, also on another file system', async () => {
    await onLogin(`mkdir up; cd up; ln -s ${SCRATCH} far; touch s-old l-old; chmod 640 *-old`);
    await laptop.cluster.connect();
    const modifiedMs = 1_700_000_000_000;
    const kinds = { plain: {}, old: {}, run: { mode: 0o755 }, own: { mode: 0o600 } };
    const files = Object.entries(kinds).flatMap(([name, rest]) => [
      file(`s-${name}`, 'x', { ...rest, modifiedMs }),
      file(`l-${name}`, LARGE.subarray(0, 1_000_000), { ...rest, modifiedMs }),
    ]);
    // Each alone, since what counts as large grows with the pace.
    for (const each of [...files, file('far/a', 'far')]) await upload(laptop.cluster, UP, [each]);
    for (const size of ['s', 'l']) {
      const modes = await onLogin(`cd up; stat -c '%a %Y' ${size}-{plain,old,run,own}`);
      assert.deepEqual(
        modes.split('\n'),
        [644, 640, 755, 600].map((mode) => `${mode} 1700000000`),
      );
    }
    assert.equal(await onLogin(`ls -A ${SCRATCH}`), 'a');
    await fetch([`${UP}/s-run`, `${UP}/l-own`]);
    const looks = ['s-run', 'l-own'].map((name) => fs.statSync(local(name)));
    assert.deepEqual(
      looks.map(({ mode, mtimeMs }) => [mode & 0o777, mtimeMs]),
      [
        [0o755, modifiedMs],
        [0o600, modifiedMs],
      ],
    );
  });

  it('leaves the old file when an upload is cancelled, and resumes only a sound draft', async () => {
    await onLogin('mkdir up; echo old >up/data');
    await laptop.cluster.connect();
    const files = [file('data', LARGE)];
    const stopPartWay = () =>
      assert.rejects(
        upload(
          laptop.cluster,
          UP,
          files,
          partWay((stop) => stop()),
        ),
        { kind: 'cancelled' },
      );
    async function resume() {
      let last!: TransferProgress;
      await upload(laptop.cluster, UP, files, { onProgress: (progress) => (last = progress) });
      assert.deepEqual(
        [await md5There('up/data'), await onLogin('ls -A up')],
        [md5(LARGE), 'data'],
      );
      assert.equal(last.bytes, LARGE.length);
      return last.resumedBytes!;
    }
    await stopPartWay();
    assert.equal(await onLogin('cat up/data'), 'old');
    assert.ok((await resume()) >= 500_000);

    await stopPartWay();
    await onLogin('printf spoilt | dd of="$(echo up/.*.part)" conv=notrunc status=none');
    assert.equal(await resume(), 0);

    await stopPartWay();
    await discardUpload(laptop.cluster, UP, files);
    assert.equal(await onLogin('ls -A up'), 'data');
  });

  it('resumes a download, even of a log that has grown', async () => {
    await onLogin('head -c 20000000 /dev/urandom >log');
    await laptop.cluster.connect();
    const stopPartWay = () =>
      assert.rejects(
        fetch(
          [`${HOME}/log`],
          partWay((stop) => stop()),
        ),
        { kind: 'cancelled' },
      );
    await stopPartWay();
    await discardDownload(await planDownload(laptop.cluster, [`${HOME}/log`]), local());
    assert.deepEqual(fs.readdirSync(local()), []);
    await stopPartWay();
    assert.match(fs.readdirSync(local()).join(), /^\.hpc-workbench-[^,]*\.part$/);

    await onLogin('echo more >>log');
    let last!: TransferProgress;
    await fetch([`${HOME}/log`], { onProgress: (progress: TransferProgress) => (last = progress) });
    assert.ok(last.resumedBytes! >= 500_000);
    assert.equal(md5(fs.readFileSync(local('log'))), await md5There('log'));
    assert.deepEqual(fs.readdirSync(local()), ['log']);
  });

  it("clears away the locks of killed downloads, and no live one or folder of the user's", async () => {
    await onLogin('echo small >note');
    await laptop.cluster.connect();
    const [lapsed, live] = ['old', 'busy'].map((name) => `${draftName(name)}.lock`);
    const plan = await planDownload(laptop.cluster, [`${HOME}/note`]);
    for (const act of [() => discardDownload(plan, local()), () => fetch([`${HOME}/note`])]) {
      for (const name of [lapsed!, live!, 'mine.lock']) {
        const time = name === live ? new Date(Date.now() + 3600_000) : new Date(0);
        fs.mkdirSync(local(name), { recursive: true });
        fs.utimesSync(local(name), time, time);
      }
      await act();
      const locks = fs.readdirSync(local()).filter((name) => name.endsWith('.lock'));
      assert.deepEqual(locks.sort(), [live, 'mine.lock']);
    }
  });

  it('goes on after the link drops, both ways', async () => {
    await laptop.cluster.connect();
    const logins = await sshdLogCount('Accepted');
    const dropLink = () =>
      execFileSync('bash', ['test/lab/on.sh', 'login', 'bash', '-c', KILL_SESSIONS]);
    await upload(laptop.cluster, UP, [file('data', LARGE)], partWay(dropLink));
    assert.deepEqual(await fetch([`${UP}/data`], partWay(dropLink)), []);
    assert.ok(fs.readFileSync(local('data')).equals(LARGE));
    assert.equal(await sshdLogCount('Accepted'), logins + 2);
  });

  it('frees what it took of a full disk, and leaves the old files whole', async () => {
    await onLogin(`cd ${SCRATCH}; echo old | tee large >small; head -c 8300000 /dev/zero >filler`);
    await laptop.cluster.connect();
    for (const each of [file('large', LARGE), file('small', LARGE.subarray(0, 120_000))]) {
      await assert.rejects(upload(laptop.cluster, SCRATCH, [each]), { kind: 'file-system-full' });
    }
    await eventually(
      'no draft is left',
      async () => (await onLogin(`ls -A ${SCRATCH}`)) === 'filler\nlarge\nsmall',
    );
    assert.equal(await onLogin(`cat ${SCRATCH}/{large,small}`), 'old\nold');
  });

  it("reports a full laptop, and puts nothing under the file's name", async () => {
    await onLogin('head -c 3000000 /dev/urandom >data');
    await laptop.cluster.connect();
    await exec(['mount', '-t', 'tmpfs', '-o', 'size=1m', 'laptop', local()]);
    try {
      await assert.rejects(fetch([`${HOME}/data`]), /Can't write .*data.*No space left on device/);
      assert.ok(!fs.existsSync(local('data')));
    } finally {
      await exec(['umount', local()]);
    }
  });

  it('lets nothing through that a disk has spoilt', async () => {
    await wrapProgram('tar', '/usr/bin/tar "$@" && echo spoilt >"${@: -2:1}/small"');
    await wrapProgram('dd', '[[ $1 == of=* ]] || exec /usr/bin/dd "$@"; tr a b | /usr/bin/dd "$@"');
    await laptop.cluster.connect();
    for (const each of [file('small', 'sound!\n'), file('large', LARGE)]) {
      await assert.rejects(upload(laptop.cluster, UP, [each]), /The copy arrived damaged/);
    }
    assert.equal(await onLogin('ls -A up'), '');
  });

  it('refuses a file that changes while it is sent, and a path that leaves the folder', async () => {
    await laptop.cluster.connect();
    fs.writeFileSync(local('data'), LARGE);
    const send = (size: number, options = {}) =>
      upload(laptop.cluster, UP, [{ ...onDisk(local('data'), size), path: 'data' }], options);
    for (const size of [10, LARGE.length - 1, LARGE.length + 1]) {
      await assert.rejects(send(size), { kind: 'file-changed' });
    }
    const rewrite = () => fs.writeFileSync(local('data'), 'new', { flag: 'r+' });
    await assert.rejects(send(LARGE.length, partWay(rewrite)), { kind: 'file-changed' });
    for (const paths of [['../a'], ['/a'], ['a//b'], [''], ['a', 'a']]) {
      await assert.rejects(
        upload(
          laptop.cluster,
          UP,
          paths.map((path) => file(path, '')),
        ),
        { kind: 'bad-input' },
      );
    }
    assert.equal(await onLogin('ls -A up'), '');
  });

  it('uploads the rest when a file is unreadable, and downloads no file twice at once', async () => {
    await laptop.cluster.connect();
    const gone = [1, 30e6].map((size) => ({
      ...onDisk(local('gone'), size),
      path: `gone-${size}`,
    }));
    const skipped: string[] = [];
    await upload(laptop.cluster, UP, [...gone, file('a', 'a'), file('data', LARGE)], {
      onSkip: ({ path }) => skipped.push(path),
    });
    assert.deepEqual(
      [skipped, await onLogin('ls -A up | xargs')],
      [['gone-1', 'gone-30000000'], 'a data'],
    );

    const plan = await planDownload(laptop.cluster, [`${UP}/data`]);
    const both = await Promise.allSettled(
      [0, 1].map(() => download(laptop.cluster, plan, local())),
    );
    // The second waits its turn, and gives up only if that takes long.
    const endings = both.map((one) =>
      'value' in one ? `skipped ${one.value.length}` : one.reason,
    );
    assert.match(endings.join(), /^(skipped 0,skipped 0|.*is being downloaded already.*)$/);
    assert.ok(fs.readFileSync(local('data')).equals(LARGE));
  });

  it('downloads what it can of a folder, and says why it left the rest', async () => {
    await onLogin(`mkdir -p r/{closed,empty,a:b}; cd r; seq 20 | xargs touch; echo text >file; echo x >a:b/c
      ln -s file link; ln -s /etc out; ln -s nowhere dead; mkfifo pipe; echo x >secret; chmod 0 closed secret
      touch File aux.log $'latin-\\xe9' in-the-way`);
    fs.mkdirSync(local('r', 'in-the-way'), { recursive: true });
    await laptop.cluster.connect();
    const plan = await planDownload(laptop.cluster, [`${HOME}/r`], { platform: 'win32' });
    const skipped = [...plan.skipped, ...(await download(laptop.cluster, plan, local()))];
    const reasons = skipped
      .map(({ path, reason }) => `${path.slice(HOME.length + 3).toLowerCase()}: ${reason}`)
      .sort();
    const expected = [
      /^a:b: Windows allows no ":"/,
      /^aux.log: Windows keeps this name/,
      /^closed: You don't have permission/,
      /^dead: It is a link to no file/,
      /^file: .*the same file as r\/file/i,
      /^in-the-way: .*Illegal operation on a directory/,
      /^latin-.: Its name is not valid UTF-8/,
      /^out: It is a link to a folder/,
      /^pipe: It is neither/,
      /^secret: .*Permission denied/,
    ];
    assert.equal(reasons.length, expected.length, reasons.join('\n'));
    expected.forEach((pattern, index) => assert.match(reasons[index]!, pattern));
    assert.equal(fs.readFileSync(local('r', 'link'), 'utf8'), 'text\n');
    assert.equal(fs.readdirSync(local('r')).length, 24);
  });
});
