import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { LaptopFolder } from '../../../../src/features/edits/laptopFolder';
import { saveContent } from '../../../../src/features/files/content';
import { download } from '../../../../src/features/files/download';
import { planDownload } from '../../../../src/features/files/downloadPlan';
import { discardUpload, upload, type UploadOptions } from '../../../../src/features/files/upload';
import { inMemory, type UploadFile } from '../../../../src/remote/transfer/items';
import { scratchFolder } from '../../../support/helpers';
import { asRoot, HOME, onLogin } from '../../../support/lab';
import { Laptop } from '../../../support/laptop';
import { SCRATCH, smallScratch } from '../../../support/smallScratch';

/** The first travels in a batch, and the second in pieces. */
const SIZES = { small: 10, large: 200_000 };
const UP = `${HOME}/up`;

/** Makes files in `up` as root, who can give them any owner and group. */
const arrange = (script: string) =>
  asRoot(
    'login',
    `mkdir -p ${UP}; cd ${UP}; chown researcher: .
     old() { echo 'the old content' >"$1"; chown "\${3-researcher:}" "$1"; chmod "$2" "$1"; }
     ${script}`,
  );
const look = (format: string, names: string) =>
  asRoot('login', `cd ${UP}; stat -c '${format}' ${names} | paste -sd ,`);
const aclOf = (name: string) => asRoot('login', `cd ${UP}; getfacl -cE ${name} | xargs`);

describe('permissions and links', () => {
  const laptop = new Laptop();
  const local = scratchFolder();
  smallScratch('1m');
  before(() => asRoot('login', 'echo team:x:42100:researcher,colleague >>/etc/group'));
  after(() => asRoot('login', 'sed -i /^team:/d /etc/group'));

  for (const [kind, size] of Object.entries(SIZES)) {
    const file = (path: string, mode?: number): UploadFile => ({
      ...inMemory(Buffer.alloc(size, 'n')),
      path,
      mode,
    });
    async function send(modes: Record<string, number | undefined>, options?: UploadOptions) {
      await laptop.cluster.connect();
      const files = Object.entries(modes).map(([path, mode]) => file(path, mode));
      // What counts as large grows with the pace.
      for (const some of kind === 'large' ? files.map((each) => [each]) : [files]) {
        await upload(laptop.cluster, UP, some, options);
      }
    }
    const save = (path: string) =>
      saveContent(laptop.cluster, `${UP}/${path}`, Buffer.alloc(size, 'n'));

    it(`gives a new ${kind} file its mode, narrowed as its folder would`, async () => {
      await onLogin('echo umask 027 >.bash_profile');
      await arrange(`mkdir team; chown researcher:team team; chmod 2770 team
        setfacl -dm u::rwx,u:colleague:rwx,g::rwx,o::- team`);
      await send({ a: 0o600, b: 0o666, c: 0o755, d: 0o444, e: undefined, f: 0o700 });
      assert.equal(await look('%a', 'a b c d e f'), '600,640,750,440,640,700');

      await send({ g: 0o644, 'team/a': 0o664, 'team/b': 0o600, 'team/new/c': 0o640 });
      await save('team/d');
      assert.equal(
        await look('%a %G', 'g team/{a,b,new/c,d}'),
        '640 researcher,660 team,600 team,640 team,660 team',
      );
      for (const name of ['team/a', 'team/d']) {
        assert.equal(
          await aclOf(name),
          'user::rw- user:colleague:rwx group::rwx mask::rw- other::---',
        );
      }
    });

    it(`keeps the group, access list and mode of a ${kind} file that it replaces`, async () => {
      const cases: [old: string, source: number | undefined, expected: string][] = [
        ['640', 0o644, '640'],
        ['664', 0o644, '664'],
        ['664', 0o600, '600'],
        ['644', 0o640, '640'],
        ['640', 0o755, '750'],
        ['755', 0o644, '644'],
        ['750', undefined, '750'],
        ['444', 0o644, '444'],
        ['644', 0o444, '644'],
      ];
      await arrange(`${cases.map(([old], at) => `old f${at} ${old} researcher:team`).join('\n')}
        old listed 600; setfacl -m u:colleague:r listed; setfacl -dm u:otp-user:rwx .`);
      const modes = Object.fromEntries(cases.map(([, source], at) => [`f${at}`, source]));
      await send({ ...modes, listed: 0o644 });
      assert.equal(
        await look('%a %G %s', 'f?'),
        cases.map(([, , mode]) => `${mode} team ${size}`).join(),
      );
      assert.equal(await aclOf('f0'), 'user::rw- group::r-- other::---');
      assert.equal(
        await aclOf('listed'),
        'user::rw- user:colleague:r-- group::--- mask::r-- other::---',
      );
    });

    it(`keeps the owner and the links of a ${kind} file, in a save and in an upload`, async () => {
      const shared = `rm -f ./*; old theirs 664 colleague:team; old foreign 640 researcher:colleague
        old one 644; ln one two; old ${SCRATCH}/real 640; ln -s ${SCRATCH}/real link
        truncate -s 1000 one`;
      const names = ['theirs', 'foreign', 'one', 'link'];
      await laptop.cluster.connect();
      for (const write of [save, (name: string) => send({ [name]: 0o644 })]) {
        await arrange(shared);
        for (const name of names) await write(name);
        assert.equal(
          await look('%a %U:%G %h %s', `theirs foreign two ${SCRATCH}/real`),
          [
            '664 colleague:team 1',
            '640 researcher:colleague 1',
            '644 researcher:researcher 2',
            '640 researcher:researcher 1',
          ]
            .map((each) => `${each} ${size}`)
            .join(),
        );
        assert.equal(
          await onLogin('cd up; cat theirs foreign two link | tr -d n; ls -AF | xargs'),
          'foreign link@ one theirs two',
        );
      }

      await arrange(`${shared}; chmod 444 one`);
      await assert.rejects(send({ theirs: 0o600 }), /^(?=.*up\/theirs).*belongs to someone else/);
      await send({ one: 0o700 });
      assert.equal(await look('%a %s', 'theirs two'), `664 16,500 ${size}`);

      await arrange(shared);
      await send(Object.fromEntries(names.map((name) => [name, 0o644])), { replacesLinks: true });
      assert.equal(await look('%s', `two ${SCRATCH}/real`), '1000,16');
      assert.equal(
        await look('%a %G %s', names.join(' ')),
        ['664 team', '600 researcher', '644 researcher', '644 researcher']
          .map((each) => `${each} ${size}`)
          .join(),
      );
    });
  }

  it('leaves a file with hard links whole when there is no room for it to grow', async () => {
    await onLogin(`cd ${SCRATCH}; echo old >one; ln one two`);
    await laptop.cluster.connect();
    await assert.rejects(saveContent(laptop.cluster, `${SCRATCH}/one`, Buffer.alloc(700_000)), {
      kind: 'file-system-full',
    });
    assert.equal(await onLogin(`cd ${SCRATCH}; cat two; ls -A | xargs`), 'old\none two');
  });

  it('sends a link and its target once, and refuses two contents for one file', async () => {
    await arrange('old v2 644; ln -s v2 latest');
    await laptop.cluster.connect();
    const send = (latest: string, v2: string) =>
      upload(
        laptop.cluster,
        UP,
        Object.entries({ latest, v2 }).map(([path, text]) => ({
          ...inMemory(Buffer.from(text)),
          path,
        })),
      );
    await send('new', 'new');
    await assert.rejects(send('one', 'two'), /latest and v2 are the same file on the cluster/);
    assert.equal(await onLogin('cd up; cat v2; ls -F | xargs'), 'newlatest@ v2');
  });

  it('makes folders no wider than their sources, and fills read-only ones', async () => {
    await arrange(`mkdir team there; chown researcher:team team there; chmod 2770 team
      setfacl -dm u::rwx,g::rwx,o::rx team`);
    await laptop.cluster.connect();
    const modes = { own: 0o700, 'own/open': 0o777, fixed: 0o555, 'fixed/deep': 0o500 };
    const folderModes = new Map(Object.entries({ ...modes, 'team/a': 0o770, there: 0o700 }));
    for (const name of ['a', 'b']) {
      const files = [{ ...inMemory(Buffer.from('x')), path: `fixed/deep/${name}` }];
      await upload(laptop.cluster, UP, files, { folderModes });
      assert.equal(
        await look('%a', `own own/open fixed fixed/deep team/a there fixed/deep/${name}`),
        '700,755,555,500,2770,755,644',
      );
    }
    await upload(laptop.cluster, `${UP}/new/top`, [], { folderModes: new Map([['.', 0o750]]) });
    assert.equal(await look('%a', 'new/top'), '750');
  });

  it('keeps an unfinished upload private, whatever its folder grants', async () => {
    await arrange(
      'mkdir fixed; chown researcher: fixed; setfacl -dm o::rwx fixed; chmod 555 fixed',
    );
    await laptop.cluster.connect();
    const files = [{ ...inMemory(Buffer.alloc(9_000_000)), path: 'fixed/a', mode: 0o600 }];
    const folderModes = new Map([['fixed', 0o555]]);
    const stop = new AbortController();
    const onProgress = ({ bytes }: { bytes: number }) => bytes > 0 && stop.abort();
    await assert.rejects(
      upload(laptop.cluster, UP, files, { folderModes, signal: stop.signal, onProgress }),
      { kind: 'cancelled' },
    );
    assert.equal(await look('%a', 'fixed fixed/.*.part'), '555,600');
    await discardUpload(laptop.cluster, UP, files, { folderModes });
    assert.equal(await onLogin('ls -A up/fixed; stat -c %a up/fixed'), '555');
  });

  it('widens nothing in a download', async () => {
    await laptop.cluster.connect();
    const here = (script: string) =>
      String(execFileSync('bash', ['-ec', script], { cwd: local() })).trim();
    for (const size of Object.values(SIZES)) {
      await onLogin(`mkdir -p d${size}/{own,fixed}; cd d${size}
        new() { head -c ${size} /dev/zero >"$1"; chmod "$2" "$1"; }
        new a 640; new b 777; new fixed/c 444; ln -s a link; new e 644; new f 600; new g 755; new h 644
        chmod 700 own; chmod 555 fixed`);
      here(`mkdir d${size}; cd d${size}; touch e f g h; chmod 600 e; chmod 640 g; chmod 755 h
        chgrp 42100 g`);
      const plan = await planDownload(laptop.cluster, [`${HOME}/d${size}`]);
      for (const file of plan.files) {
        assert.deepEqual(await download(laptop.cluster, { ...plan, files: [file] }, local()), []);
      }
      assert.equal(
        here(`cd d${size}; stat -c %a own fixed a b fixed/c link e f g h | xargs`),
        '700 555 640 755 444 640 600 600 750 644',
      );
      assert.equal(fs.statSync(local(`d${size}`, 'g')).gid, 42100);
      assert.equal(here(`find d${size} -name '.*'`), '');
    }
  });

  it('keeps the access list of a file that a download replaces, and gives it no other', async () => {
    await laptop.cluster.connect();
    for (const size of Object.values(SIZES)) {
      const here = (script: string) =>
        String(execFileSync('bash', ['-ec', `cd d${size}; ${script}`], { cwd: local() })).trim();
      const acl = (name: string) => here(`getfacl -cEn ${name} | xargs`);
      fs.mkdirSync(local(`d${size}`, 'team'), { recursive: true });
      await onLogin(`mkdir -p d${size}/team; cd d${size}
        for name in grows shrinks secret fixed twin team/plain; do head -c ${size} /dev/urandom >$name; done
        chmod 600 secret`);
      here(`umask 077; echo old | tee grows secret fixed twin team/plain; truncate -s ${size + 9} shrinks
        chmod 400 fixed; chmod 640 team/plain; ln twin other
        setfacl -m u:42100:r grows shrinks secret fixed twin; setfacl -dm u:42100:rw team`);
      const plan = await planDownload(laptop.cluster, [`${HOME}/d${size}`]);
      for (const file of plan.files) {
        assert.deepEqual(await download(laptop.cluster, { ...plan, files: [file] }, local()), []);
      }
      const listed = 'user::rw- user:42100:r-- group::--- mask::r-- other::---';
      assert.deepEqual(['grows', 'shrinks', 'fixed', 'secret', 'twin', 'team/plain'].map(acl), [
        listed,
        listed,
        listed.replace('rw-', 'r--'),
        listed.replace('mask::r--', 'mask::---'),
        'user::rw- group::--- other::---',
        'user::rw- group::r-- other::---',
      ]);
      const facts =
        'set -- grows shrinks secret fixed twin team/plain; cksum "$@"; stat -c %Y "$@"';
      assert.equal(here(facts), await onLogin(`cd d${size}; ${facts}`));
      assert.equal(here("cat other; find . -name '.?*'"), 'old');
    }
  });

  it('keeps the access list and the group of a file that an edit comes home to', async () => {
    const here = (script: string) =>
      String(execFileSync('bash', ['-ec', script], { cwd: local() }));
    here('echo old | tee a b; chmod 600 a; setfacl -m u:42100:r a; chmod 640 b; chgrp 42100 b');
    const before = here('getfacl -n a b');
    const folder = new LaptopFolder(local());
    for (const name of ['a', 'b'])
      await folder.write(name, Buffer.from('new'), await folder.read(name));
    assert.equal(here('cat a b; getfacl -n a b'), `newnew${before}`);
  });
});
