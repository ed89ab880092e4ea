// df, mounts and logins are real. Quota commands are stand-ins, as their file systems can't be had.
import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import type { Usage } from '../../../../src/cluster/storage/usage';
import {
  findShortage,
  listAreas,
  listQuotas,
  measureShortage,
} from '../../../../src/features/storage/quotas';
import { eventually } from '../../../support/eventually';
import { asRoot, HOME, onLogin, sshdLogCount, wrapProgram } from '../../../support/lab';
import { Laptop } from '../../../support/laptop';
import { useProfile } from '../../../support/profiles';
import { ALLIANCE_REPORT, CSCS_REPORT, LINUX_HEADER, LUSTRE_HEADER } from '../../../support/quotas';
import { SCRATCH } from '../../../support/smallScratch';

const KIB = 1024;

const printing = (text: string): string => `cat <<'END'\n${text}\nEND`;

function brief({ path, scope, usedBytes, limitBytes, state }: Usage): string {
  return `${path} ${scope} ${usedBytes}/${limitBytes} ${state}`;
}

describe('quotas', () => {
  const laptop = new Laptop();
  const quotas = async (): Promise<string[]> => (await listQuotas(laptop.cluster)).map(brief);
  const WITH_SCRATCH = 'storage: [{ name: Scratch, path: /scratch/$USER, purgeDays: 9 }]';

  before(() =>
    asRoot(
      'login',
      'mkdir -p "$1"; mount -t tmpfs -o size=8M,nr_inodes=100,uid=42001 scratch "$1"',
      SCRATCH,
    ),
  );
  after(() => asRoot('login', 'umount --lazy "$1"; rm -r /scratch', SCRATCH));

  it('finds the areas that exist, once each, and reads them on connecting', async () => {
    await onLogin(`ln -s ${SCRATCH} work; echo 'export WORK=~/work PROJECT=/none' >.bash_profile`);
    await useProfile(laptop, WITH_SCRATCH);
    await laptop.cluster.connect();
    const { value } = await eventually('they are read', () => laptop.cluster.storage.reading.last);
    assert.equal(brief(value[1]!), `${SCRATCH} filesystem 0/${8 * KIB * KIB} ok`);
    assert.deepEqual(
      (await listAreas(laptop.cluster)).map(({ name, path, purgeDays }) => [name, path, purgeDays]),
      [
        ['Home', HOME, undefined],
        ['Scratch', SCRATCH, 9],
      ],
    );
  });

  it("reads the home folder's file system", async () => {
    await asRoot(
      'login',
      `mkdir ${HOME}/../small; mount -t tmpfs -o size=10m,nr_inodes=100 'a b' ${HOME}/../small`,
    );
    await onLogin(
      'echo HOME=/home/small >.bash_profile; head -c 9500K /dev/zero >/home/small/file',
    );
    try {
      assert.deepEqual(await laptop.cluster.storage.refresh(), [
        {
          path: '/home/small',
          scope: 'filesystem',
          usedBytes: 9500 * 1024,
          limitBytes: 10 * 1024 * 1024,
          usedFiles: 2,
          limitFiles: 100,
          state: 'near',
        },
      ]);
    } finally {
      await asRoot('login', 'umount --lazy /home/small; rmdir /home/small');
    }
  });

  it('reads them again after 15 minutes, with no view open', async () => {
    const { cluster } = laptop;
    await cluster.connect();
    await eventually('the login has read them', () => cluster.storage.reading.last);
    const value = await listQuotas(cluster);
    const other = laptop.openWindow().clusters.get('hlrn').storage;
    await eventually('the reading is shared', async () => {
      await other.adopt();
      return other.reading.last?.at === cluster.storage.reading.last?.at;
    });
    const isReadAfter = async (minutes: number): Promise<boolean> => {
      const at = Date.now() - minutes * 60_000;
      rmSync(`${laptop.storage}/readings`, { recursive: true, force: true });
      cluster.storage.reading = { last: { value, at } };
      await cluster.poll();
      return cluster.storage.reading.last?.at !== at;
    };
    assert.deepEqual([await isReadAfter(14), await isReadAfter(15)], [false, true]);
  });

  it("detects each file system's command, whatever its exit status", async () => {
    await wrapProgram('true', ':');
    const gpfs = 'mmlsquota:user:HEADER:blockUsage:blockQuota:\nmmlsquota:user:0:3:4:';
    const commands: [string, string, string[]][] = [
      [
        'lfs',
        `case "$1 $2 $3" in
          'project -d '*) echo '  701 P /home' ;;
          'quota -u researcher') printf '${LUSTRE_HEADER} /home 1 10 0 - 1 0 0 -\n' ;;
          'quota -g researcher') printf '${LUSTRE_HEADER} /home 5 0 0 - 1 0 0 -\n' ;;
          'quota -p 701') printf '${LUSTRE_HEADER} /home 21* 20 30 1d 1 0 0 -\n' ;;
        esac`,
        [`project ${21 * KIB}/${20 * KIB} over`, `user ${KIB}/${10 * KIB} ok`],
      ],
      ['mmlsquota', printing(gpfs), [`user ${3 * KIB}/${4 * KIB} ok`]],
      ['beegfs-ctl', printing('name,id,size,hard,files,hard\nr,1,9,10,1,-'), ['user 9/10 near']],
      [
        'getfattr',
        `case "$3 $4" in
          'ceph.dir.rbytes '*) printf '# file: %s\\n%s="7"\\n\\n' "$4" "$3"; exit ;;
          'ceph.quota.max_bytes /home') printf '# file: %s\\n%s="70"\\n\\n' "$4" "$3" ;;
        esac`,
        ['directory 7/70 ok'],
      ],
      [
        'quota',
        printing(`${LINUX_HEADER} lab 6* 5 9 0 1 0 0 0`),
        [`user ${6 * KIB}/${5 * KIB} over`],
      ],
    ];
    for (const [program, body, expected] of commands) {
      await onLogin('rm bin/*');
      await wrapProgram(program, `${body}\nexit 1`);
      assert.deepEqual(
        await quotas(),
        expected.map((figures) => `${HOME} ${figures}`),
        program,
      );
    }
  });

  it('uses only the reader that the profile names, and says why it fell back on df', async () => {
    await wrapProgram('quota', printing(`${LINUX_HEADER} lab 1 5 9 0 1 0 0 0`));
    await wrapProgram('lfs', 'echo Permission denied. >&2; exit 1');
    await useProfile(laptop, 'quota: { reader: lustre }');
    const [home] = await listQuotas(laptop.cluster);
    assert.deepEqual([home?.scope, home?.output], ['filesystem', 'Permission denied.']);
  });

  it("takes areas and figures from a site's report", async () => {
    await wrapProgram('diskusage_report', printing(ALLIANCE_REPORT));
    laptop.use({ site: 'alliance' });
    const usages = await listQuotas(laptop.cluster);
    assert.deepEqual(
      usages.map(({ name, path, purgeDays, state }) => [name, path, purgeDays, state]),
      [
        [undefined, HOME, undefined, 'near'],
        ['Scratch', SCRATCH, 60, 'ok'],
        ['Project def-optics', '/project/def-optics', undefined, 'over'],
        ['Nearline def-optics', '/nearline/def-optics', undefined, 'ok'],
        ['Project 6007001', '/project/6007001', undefined, 'unknown'],
      ],
    );
    const shortage = await findShortage(laptop.cluster, `${HOME}/a/b`, { bytes: 5e9, files: 1 });
    assert.equal(shortage, `This needs 4.7 GiB, and the quota of ${HOME} has 3.7 GiB left.`);
  });

  it("keeps output that it can't read as it came, and never as zero", async () => {
    await wrapProgram('show-quota', "printf '\\e[1mHOME\\e[0m  [###   ]  half\\n'");
    for (const site of ['gwdg', undefined]) {
      const [home, ...others] = await listQuotas(laptop.use({ site }));
      assert.deepEqual(
        [brief(home!), home?.usedFiles, home?.output, others],
        [`${HOME} user null/null unknown`, null, 'HOME  [###   ]  half\n', []],
      );
    }
  });

  it('asks the jump host, and never again unasked once it has refused', async () => {
    const install = 'printf "#!/bin/bash\\n%s\\n" "$1" | install /dev/stdin /usr/local/bin/quota';
    await asRoot('gateway', install, printing(CSCS_REPORT));
    const route = (user: string): void =>
      laptop.configure(
        'Host hlrn',
        'HostName login',
        'User researcher',
        `ProxyJump ${user}@gateway:22`,
      );
    try {
      route('researcher');
      await useProfile(laptop, 'quota: { reader: cscs, host: jump }');
      assert.equal((await quotas())[0], `${HOME} user ${5 * KIB ** 3}/${50 * KIB ** 3} ok`);

      // The login to the cluster lives on, as when a certificate has run out.
      route('cert-user');
      const [home] = await laptop.cluster.storage.refresh();
      assert.equal(home?.scope, 'filesystem');
      assert.match(home.note ?? '', /no answer on the jump host/);
      const tries = await sshdLogCount('cert-user', 'gateway');
      await laptop.cluster.storage.refresh();
      assert.deepEqual([await sshdLogCount('cert-user', 'gateway'), laptop.prompts], [tries, []]);
    } finally {
      await asRoot('gateway', 'rm /usr/local/bin/quota');
    }
  });

  it('gives up on a hung file system alone #full', async () => {
    await wrapProgram('df', `[[ $* != *${SCRATCH}* ]] || sleep 600; exec /usr/bin/df "$@"`);
    await useProfile(laptop, WITH_SCRATCH);
    await laptop.cluster.connect();
    await laptop.cluster.jobs.refresh();
    assert.equal(laptop.cluster.storage.reading.last, undefined);
    const { value } = await eventually('it gives up', () => laptop.cluster.storage.reading.last);
    assert.deepEqual(
      value.map(({ state, note }) => [state, note]),
      [
        ['ok', undefined],
        ['unknown', 'Its file system is not answering.'],
      ],
    );
  });

  it('tells whether bytes and files fit, through a link and below a missing folder', async () => {
    await onLogin(`ln -s ${SCRATCH} link; head -c 6M /dev/zero >link/big`);
    await useProfile(laptop, WITH_SCRATCH);
    await laptop.cluster.connect();
    const check = (megabytes: number, files: number): Promise<string | undefined> =>
      findShortage(laptop.cluster, `${HOME}/link/new/run`, { bytes: megabytes * KIB * KIB, files });
    assert.equal(await check(2, 98), undefined);
    assert.equal(
      await check(3, 1),
      `This needs 3 MiB, and the file system of ${SCRATCH} has 2 MiB left.`,
    );
    assert.match((await check(1, 99)) ?? '', /adds 99 files.*room for 98 more/);
    await onLogin('head -c 2M /dev/zero >link/more');
    const trifle = await measureShortage(laptop.cluster, SCRATCH, { bytes: 1, files: 1 });
    assert.match(trifle ?? '', /has 0 B left/);
    await onLogin('rm link/*');
    assert.equal(await check(3, 1), undefined);
  });
});
