import assert from 'node:assert/strict';
import { busyboxFolder } from '../../../support/images';
import { onLogin } from '../../../support/lab';
import { answers, finish, jobScript, projectOnLaptop, REMOTE } from '../../../support/runs';

describe('a data set that an own folder has as a link #full', () => {
  const { write, there, run } = projectOnLaptop();
  const STAGED = 'ls $T/big | wc -l; rm -r $T/big/*';
  const scripts = {
    'is staged as a real copy': [
      'D=big; cp -r "$D" $T',
      'cp -at $T "$PWD/big"',
      'cp -r * $T',
      'cp -a . $T',
      '/bin/cp -r big $T',
      `python3 -c 'import subprocess, sys; subprocess.run(["/bin/cp", "-r", "big", sys.argv[1]])' $T`,
      '(PATH=/usr/bin:/bin; cp -r big $T)',
      'srun bash -lc "cp -r big $T"',
      'rsync -a ./ $T',
      'rsync -a big $T',
      'rsync -aR ./big $T',
      'echo big | rsync -ar --files-from=- . $T',
      'tar cf - big | tar xf - -C $T',
      'tar -C "$PWD" -cf - . | tar xf - -C $T',
      'tar cf - "$PWD/big" 2>/dev/null | tar xf - -C $T; mv "$T$PWD/big" $T',
      'echo big | tar cf - -T - | tar xf - -C $T',
    ].map((copy) => `${copy}; ${STAGED}`),
    'is searched, and the links of the user are not': [
      'find big -type f -name "[0-9]*" | wc -l',
      'find -P big -maxdepth 1 -name "[0-9]*" | wc -l',
      'find . -name 77 -not -path "*/hpc-runs/*"',
      'find . -maxdepth 1 -type l -name "big"',
      'find -name "*.ckpt" | xargs -r rm; ls ~/keep',
    ],
    "keeps the user's links as links": [
      'tar cf - big | tar tvf - | grep -c " big/kept -> "',
      'rsync -a --exclude big ./ $T; ls $T/big 2>&- || echo none',
      'rsync -a big $T; readlink $T/big/kept',
      'ln -s ~/keep mine; rsync -a ./ $T; rsync -a --delete ./ $T; readlink $T/{mine,big/kept}; ls $T/big/77 | wc -l',
      'tar cf - --exclude=./big/77 --exclude=hpc-runs . | tar xf - -C $T; readlink $T/{mine,big/kept}; ls $T/big | wc -l',
      'ls -d big mine | tar cf - -T - | tar tvf - | grep -c -e " -> " -e " big/77$"',
      'ls -d big/77 mine | rsync -a --files-from=- . $T; readlink $T/mine; ls $T/big',
      'rsync -am --include="*/" --include=77 --exclude="*" ./ $T; ls $T/big; rm mine',
    ],
    'takes what is copied back, and stays whole': [
      'cp -r big $T; touch $T/big/a $T/r1; cp -r $T/* .; ls big/a r1',
      'mkdir $T/big; touch $T/big/b $T/r2; cp -a $T/. .; ls big/b r2',
      'mkdir $T/big; touch $T/big/c; rsync -a $T/ ./; ls big/c big/77',
      'mkdir $T/big; touch $T/big/d; tar cf - -C $T big | tar xf -; ls big/d big/77',
      'rm big/[a-d]',
    ],
  };

  for (const [title, lines] of Object.entries(scripts)) {
    it(`${title}, as by hand`, async () => {
      const body = lines.map((line) => `T=$(mktemp -d); ${line}`);
      write({ 'job.sbatch': jobScript(['set -e', ...body].join('\n')) });
      await onLogin(
        'mkdir -p keep "$1/big"; touch keep/old.ckpt "$1"/big/{1..1100}; ln -s ~/keep "$1/big/kept"',
        REMOTE,
      );
      const apart = await run({ wantsOwnFolder: true, ...answers({ checkRoom: undefined }) });
      assert.equal(await onLogin('readlink "$1/big"', apart.folder), `${REMOTE}/big`);
      assert.equal(await there('ls big | wc -l'), '1101', apart.log);
      assert.equal(
        apart.log,
        await finish({
          jobId: await there('mkdir -p out; sbatch --parsable job.sbatch'),
          folder: REMOTE,
        }),
      );
    });
  }

  it('is staged as a real copy in a container, and copied as a link if that has no bash', async () => {
    const inImage = async (binds: string, script: string) =>
      `apptainer -s exec -e ${binds} ${await busyboxFolder()} sh -c 'T=$HOME/$RANDOM$$; mkdir $T; cp -r big $T; ${script}'`;
    const lines = [
      await inImage('-B /usr,/bin,/lib,/lib64', STAGED),
      await inImage('', 'ls $T/big/77 | wc -l'),
    ];
    write({ 'job.sbatch': jobScript(lines.join('\n')) });
    await onLogin('mkdir -p "$1/big"; touch "$1"/big/{1..1100}', REMOTE);
    const { log } = await run({ wantsOwnFolder: true, ...answers({ checkRoom: undefined }) });
    assert.deepEqual([log, await there('ls big | wc -l')], ['1100\n1', '1100']);
  });
});
