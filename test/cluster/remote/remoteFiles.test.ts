import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { readContent, saveContent, type Version } from '../../../src/features/files/content';
import { move } from '../../../src/remote/files/change';
import { entryAt, namesIn } from '../../../src/remote/files/look';
import { locate, measure, remove } from '../../../src/remote/files/removal';
import { findVital } from '../../../src/remote/files/vital';
import { asRoot, HOME, onLogin } from '../../support/lab';
import { Laptop } from '../../support/laptop';
import { AWKWARD_NAMES } from '../../support/names';
import { SCRATCH, smallScratch } from '../../support/smallScratch';

describe('files on the cluster', () => {
  const laptop = new Laptop();
  smallScratch('1m');
  beforeEach(() => laptop.cluster.connect());
  const at = (path: string) => (path.startsWith('/') ? path : `${HOME}/${path}`);
  const save = (path: string, content: string | Buffer, over?: Version) =>
    saveContent(laptop.cluster, at(path), Buffer.from(content), over);
  const read = (path: string) => readContent(laptop.cluster, at(path));

  it('lists, reads, saves, renames and deletes under any name', async () => {
    await onLogin(`mkdir f; echo latin >f/$'caf\\xe9'`);
    const names = [...AWKWARD_NAMES, 'ends\n'];
    for (const name of names) await save(`f/${name}`, name);
    const listed = (await laptop.cluster.run(namesIn(at('f')))).map(({ path }) => path);
    assert.deepEqual(listed.sort(), [...names, 'caf\udce9'].sort());
    for (const name of listed) {
      await laptop.cluster.run(move(at(`f/${name}`), at(`f/${name}${name}`)));
      const { content } = await read(`f/${name}${name}`);
      assert.equal(content.toString(), names.includes(name) ? name : 'latin\n');
      await laptop.cluster.run(remove([await laptop.cluster.run(locate(at(`f/${name}${name}`)))]));
    }
    assert.equal(await onLogin('ls -A f; ls'), 'f');
  });

  it('saves through a link, keeps the mode, and leaves a reader the old content', async () => {
    await onLogin(
      `echo old >${SCRATCH}/real; chmod 750 ${SCRATCH}/real; ln -s ${SCRATCH}/real link; ln -s new dead`,
    );
    for (const content of [Buffer.from('small'), randomBytes(300_000)]) {
      const inode = await onLogin('stat -L -c %i link');
      const saved = await save('link', content);
      assert.deepEqual(await read('link'), { content, version: saved });
      assert.notEqual(await onLogin('stat -L -c %i link'), inode);
      await onLogin('rm -f new');
      await save('dead', content);
      assert.equal(
        await onLogin(`stat -c '%a %F' link ${SCRATCH}/real new | xargs; ls -A | xargs`),
        '777 symbolic link 750 regular file 644 regular file\n.ssh dead link new',
      );
    }
  });

  it('notices a change of the same size and time, but not its own save sent twice', async () => {
    await onLogin('echo one >a; touch -d @1000 a');
    const { version } = await read('a');
    await onLogin('echo two >a; touch -d @1000 a');
    await assert.rejects(save('a', 'mine', version), { kind: 'file-changed' });
    const fresh = await read('a');
    assert.equal(fresh.content.toString(), 'two\n');
    await save('a', 'mine', fresh.version);
    await save('a', 'mine', fresh.version);
    assert.equal(await onLogin('cat a'), 'mine');
  });

  it('leaves the old file whole when there is no room, and says what else is wrong', async () => {
    await onLogin(
      `cd ${SCRATCH}; echo old | tee locked >a; chmod 444 locked; mkfifo pipe; head -c 1000000 /dev/zero >filler`,
    );
    for (const size of [100_000, 300_000]) {
      await assert.rejects(save(`${SCRATCH}/a`, randomBytes(size)), { kind: 'file-system-full' });
    }
    await assert.rejects(save(`${SCRATCH}/locked`, 'new'), { kind: 'file-forbidden' });
    await assert.rejects(save(SCRATCH, 'new'), { kind: 'file-exists' });
    await assert.rejects(save('no/folder', 'new'), { kind: 'file-missing' });
    await assert.rejects(read(`${SCRATCH}/pipe`), /is not a file/);
    await assert.rejects(read('/etc/shadow'), { kind: 'file-forbidden' });
    await assert.rejects(laptop.cluster.run(entryAt(at('none'))), { kind: 'file-missing' });
    await assert.rejects(laptop.cluster.run(namesIn('/home/colleague')), {
      kind: 'file-forbidden',
    });
    await onLogin('truncate -s 1G huge');
    await assert.rejects(read('huge'), /too large to open. Download it/);
    assert.equal(
      await onLogin(`cd ${SCRATCH}; cat a locked; ls -A | xargs`),
      'old\nold\na filler locked pipe',
    );
  });

  it('moves to another file system whole or not at all, and over nothing unasked', async () => {
    await onLogin(
      'mkdir -p big small/fixed/in; chmod 555 small/fixed; head -c 2000000 /dev/zero >big/a; echo a >small/a; echo b >b',
    );
    const run = (from: string, to: string) => laptop.cluster.run(move(at(from), at(to)));
    await assert.rejects(run('big', `${SCRATCH}/big`), { kind: 'file-system-full' });
    await assert.rejects(run('b', 'small/a'), { kind: 'file-exists' });
    await run('b', 'big/b');
    await run('big/b', 'b');
    await run('small', `${SCRATCH}/small`);
    await run('small', `${SCRATCH}/small`);
    assert.equal(
      await onLogin(`ls -A | xargs; cd ${SCRATCH}; ls -A; cat small/a`),
      '.ssh b big\nsmall\na',
    );
  });

  it("deletes the user's read-only folders, and all else that it can", async () => {
    await onLogin(`mkdir -p mod/{a/b,closed/c} kept/{fixed,old} shared last; touch mod/{a/b,closed/c}/f
      ln -s ~/kept/fixed mod/link; chmod 0 mod/closed/c mod/closed; chmod 555 mod/a/b mod/a mod kept/* kept`);
    await asRoot('login', `cd ${HOME}/shared; mkdir theirs; touch theirs/a mine`);
    await assert.rejects(
      laptop.cluster.run(remove(['mod', 'shared', 'kept/old', 'last'].map(at))),
      {
        kind: 'file-forbidden',
      },
    );
    assert.equal(
      await onLogin('find * | sort | xargs; stat -c %a kept kept/fixed | xargs'),
      'kept kept/fixed shared shared/theirs shared/theirs/a\n555 555',
    );
  });

  it('knows what an account depends on, also behind a link', async () => {
    await onLogin('mkdir dotfiles; ln -s dotfiles/bashrc .bashrc');
    const vital = async (...paths: string[]) =>
      (await laptop.cluster.run(findVital(HOME, paths.map(at)))).map(({ name }) => name).join();
    assert.equal(await vital('.ssh'), '.ssh');
    assert.equal(await vital('.ssh/authorized_keys', 'dotfiles'), '.ssh,.bashrc');
    assert.equal(await vital('.bashrc'), '.bashrc');
    assert.equal(await vital('.cache', '.ssh-old', 'data/.ssh', '.config/a', 'dotfiles/vimrc'), '');
  });

  it('deletes what it measured, and never through a link', async () => {
    await onLogin(`mkdir -p cache/pip precious/pip; echo keep | tee precious/pip/a >${SCRATCH}/b
      head -c 40960 /dev/zero >cache/pip/wheel; ln cache/pip/wheel cache/pip/again
      ln -s ~/precious cache/pip/out; ln -s precious link`);
    const measured = await laptop.cluster.run(
      measure(['cache/pip', 'link', 'link/pip', 'none'].map(at)),
    );
    assert.deepEqual(
      measured.map(({ realPath, bytes, files, isLink }) => [realPath, bytes, files, isLink]),
      [
        [at('cache/pip'), 40960, 3, false],
        [at('link'), 0, 1, true],
        [at('precious/pip'), 4096, 2, false],
      ],
    );
    await onLogin('mv cache moved; ln -s precious cache');
    await assert.rejects(laptop.cluster.run(remove([at('cache/pip')])), { kind: 'file-changed' });
    for (const path of [HOME, '/home', '/', at('link/'), at('moved/..'), 'precious']) {
      await assert.rejects(laptop.cluster.run(remove([path])), { kind: 'file-forbidden' }, path);
    }
    await assert.rejects(laptop.cluster.run(remove([at('moved')], false)), /not empty/);
    await laptop.cluster.run(remove([at('moved'), at('link')]));
    assert.equal(await onLogin('ls | xargs; cat precious/pip/a'), 'cache precious\nkeep');
  });
});
