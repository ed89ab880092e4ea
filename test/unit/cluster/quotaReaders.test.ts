// These file systems can't be installed here, so the outputs follow each program's documented layout.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import { readAlliance } from '../../../src/cluster/storage/readers/alliance';
import { readBeegfs } from '../../../src/cluster/storage/readers/beegfs';
import { readCeph } from '../../../src/cluster/storage/readers/ceph';
import { readCscs } from '../../../src/cluster/storage/readers/cscs';
import { readGpfs } from '../../../src/cluster/storage/readers/gpfs';
import { readLinux } from '../../../src/cluster/storage/readers/linux';
import { readLustre } from '../../../src/cluster/storage/readers/lustre';
import {
  parseCount,
  parseSize,
  type PathReader,
  type ReportReader,
} from '../../../src/cluster/storage/readers/reader';
import { toUsage, type Quota } from '../../../src/cluster/storage/usage';
import { examples } from '../../support/helpers';
import { ALLIANCE_REPORT, CSCS_REPORT, LINUX_HEADER, LUSTRE_HEADER } from '../../support/quotas';

const K = 1024;
const [M, G, T] = [K ** 2, K ** 3, K ** 4];
const PLACE = { device: 'fs1', group: 'optics', fileset: 'scratch' };

function summary(quota: Quota): string {
  const usage = toUsage('/', 'user', quota);
  const space = `${usage.usedBytes}/${usage.limitBytes}`;
  const files = `${usage.usedFiles}/${usage.limitFiles}`;
  const { owner, spaceGrace, filesGrace, state } = usage;
  return [owner, space, spaceGrace, files, filesGrace, state].filter(Boolean).join(' ');
}

const samples: string[] = [];

function reads(reader: PathReader, cases: [string, string, string[] | undefined][]): void {
  for (const [title, text, expected] of cases) {
    samples.push(text);
    it(`reads ${title}`, () => assert.deepEqual(reader(text, PLACE)?.map(summary), expected));
  }
}

function rowsOf(reader: ReportReader, text: string): string[] {
  return reader(text).map(
    ({ path, scope, quota }) =>
      `${path} ${scope} ${typeof quota === 'string' ? 'unread' : summary(quota)}`,
  );
}

describe('amounts in a quota', () => {
  examples(
    (text: string) => parseSize(text, K),
    [
      ['12', 12 * K],
      ['1.5T*', 1.5 * T],
      ['[8]', 8 * K],
      ['50GB', 50e9],
      ['280 kB', 280e3],
      ['25GiB', 25 * G],
      ['4096  B', 4096],
      ['unlimited', null],
      ['-', null],
    ],
  );
  examples(parseCount, [
    ['512k*', 512_000],
    ['1000K', 1e6],
    ['731+', 731],
    ['1.2.3', null],
  ]);
});

describe('the Lustre reader', () => {
  const user = `Disk quotas for usr ada (uid 2001):\n${LUSTRE_HEADER}`;
  reads(readLustre, [
    [
      'a hard limit alone',
      `${user}          /home    2048       0    4096       -      30       0     100       -\n`,
      [`${2 * M}/${4 * M} 30/100 ok`],
    ],
    [
      "a group's grace, with units",
      `Disk quotas for grp optics (gid 77):\n${LUSTRE_HEADER}       /project   1.25T*     1T      2T 1w2d3h4m5s      10     500     550       -\n`,
      [`optics ${1.25 * T}/${T} 9d 3h 10/500 over`],
    ],
    [
      'a wrapped path, over on files alone with the grace run out',
      `${user}/lustre/scratch/users/ada\n                     10    9000       0       -    1201*   1000       0    none\n`,
      [`${10 * K}/${9000 * K} 1201/1000 expired over`],
    ],
    [
      'limits of zero as none',
      `${user}       /scratch     17G      0k      0k       -     901       0       0       -\nuid 2001 is using default block quota setting\n`,
      [`${17 * G}/null 901/null ok`],
    ],
    [
      'figures in brackets as unsure',
      `${user}       /scratch  [1024]    9000    9000       -      12    1000    1000       -\nSome errors happened when getting quota info.\n`,
      [`${M}/${9000 * K} 12/1000 unknown`],
    ],
    [
      "past 2.17's misplaced star",
      '       /scratch     950*   1000    2000       -     120*   5000    6000       - \n',
      [`${950 * K}/${1000 * K} 120/5000 near`],
    ],
    ['titles alone as no quota', user, []],
    ['another form as unreadable', `${user}/home: 3 of 4 GB\n`, undefined],
  ]);
});

describe('the GPFS reader', () => {
  const header =
    'mmlsquota:user:HEADER:version:reserved:reserved:filesystemName:quotaType:id:name:blockUsage:blockQuota:blockLimit:blockInDoubt:blockGrace:filesUsage:filesQuota:filesLimit:filesInDoubt:filesGrace:remarks';
  const titles = '     Block Limits     |     File Limits\nFilesystem type KB quota limit\n';
  reads(readGpfs, [
    [
      "the row of the folder's fileset",
      `${header}:fid:filesetname:
mmlsquota:user:0:1:::fs1:USR:2001:ada:10:100:200:0:none:1:0:0:0:none::1:home:
mmlsquota:user:0:1:::fs1:USR:2001:ada:300:200:400:8:5 days:7:50:60:0:none::2:scratch:
mmlsquota:user:0:1:::fs2:USR:2001:ada:1:2:3:0:none:1:0:0:0:none::2:scratch:\n`,
      [`scratch ${300 * K}/${200 * K} 5 days 7/50 over`],
    ],
    [
      'columns by their names',
      `${header}:filesetname:\nmmlsquota:group:0:1:::fs1:GRP:77:optics:64:0:0:0:none:3:0:0:0:none::root:\n`,
      [`optics ${64 * K}/null 3/null ok`],
    ],
    [
      'the table, where "none" is no grace',
      `${titles}fs1        USR        512     1024     2048     16     none |   40       0        0       2     none nsd.example.org\n`,
      [`${512 * K}/${M} 40/null ok`],
    ],
    [
      'the table with filesets and units',
      `${titles}fs1   scratch    USR     1.5T      6T      9T    20.5M     none |  1050 1000  1500   9  expired\n`,
      [`scratch ${1.5 * T}/${6 * T} 1050/1000 expired over`],
    ],
    [
      "another fileset's row as no quota",
      `${header}:fid:filesetname:\nmmlsquota:user:0:1:::fs1:USR:2001:ada:9:5:9:0:none:1:0:0:0:none::1:home:\n`,
      [],
    ],
    ['"no limits" as no quota', `${titles}fs1       USR         no limits\n`, []],
    ['a cut row as unreadable', `${header}:\nmmlsquota:user:0:1:::fs1:USR:2001\n`, undefined],
  ]);
});

describe("the reader of Linux's quota", () => {
  const user = `Disk quotas for user ada (uid 2001): \n${LINUX_HEADER}`;
  const group = (name: string): string =>
    `Disk quotas for group ${name} (gid 7): \n${LINUX_HEADER}  fs1  1  2  3  0  4  5  6  0\n`;
  const inThreeDays = Math.floor(Date.now() / 1000) + 3 * 86_400 + 1800;
  reads(readLinux, [
    [
      'a wrapped device and blank columns',
      `${user}filer:/export/homes/ada\n                   300    1000    1100             44       0       0        \n`,
      [`${300 * K}/${1000 * K} 44/null ok`],
    ],
    [
      'a grace for space alone',
      `${user}      /dev/sdb1   2100M*  2048M   3000M   4days     44    500k   1000k        \n`,
      [`${2100 * M}/${2 * G} 4d 44/500000 over`],
    ],
    [
      'a grace for files alone',
      `${user}      /dev/sdb1     10M    100G    105G            501k*   500k   1000k   07:30\n`,
      [`${10 * M}/${100 * G} 501000/500000 7h 30m over`],
    ],
    [
      'the time at which a grace ends',
      `${user}fs1 1200* 1000 2000 ${inThreeDays}   9*   8   20  1500000000\nfs2 1 2 3 0 4 5 6 0\n`,
      [`${1200 * K}/${1000 * K} 3d 9/8 expired over`],
    ],
    ["the folder's group alone", group('staff') + group('optics'), [`optics ${K}/${2 * K} 4/5 ok`]],
    ["another group's as no quota", group('staff'), []],
    ['"none" as no quota', 'Disk quotas for user ada (uid 2001): none\n', []],
    ['another program as unreadable', 'Home: 12 GB of 20 GB\n', undefined],
  ]);
});

describe('the BeeGFS reader', () => {
  const pool = (name: string, row: string): string =>
    `\nQuota information for storage pool ${name} (ID: 1):\n\nname,id,size,hard,files,hard\n${row}\n`;
  reads(readBeegfs, [
    [
      'each pool',
      pool('Default', 'ada,2001,950,1000,12+,400') +
        pool('ssd', 'ada,2001,0,unlimited,-,unlimited'),
      ['pool Default 950/1000 12/400 near', 'pool ssd 0/null null/null ok'],
    ],
    [
      'the table',
      '     name     |  id  ||    used    |    hard    ||  used   |  hard   \n           ada|  2001||   10.50 GiB| 1024.00 GiB||      120|     1000\n',
      [`${10.5 * G}/${T} 120/1000 ok`],
    ],
    ["version 8's form as unreadable", 'NAME ID TYPE POOL SPACE INODE\n', undefined],
  ]);
});

describe('the CephFS reader', () => {
  const attribute = (folder: string, name: string, value: number): string =>
    `# file: ${folder}\nceph.${name}="${value}"\n\n`;
  reads(readCeph, [
    [
      'a limit on a folder above',
      attribute('/ceph/lab/ada', 'dir.rbytes', 5) +
        attribute('/ceph/lab', 'dir.rbytes', 1010) +
        attribute('/ceph/lab', 'dir.rentries', 7) +
        attribute('/ceph/lab', 'quota.max_bytes', 1000) +
        attribute('/ceph/lab', 'quota.max_files', 0),
      ['/ceph/lab/ada 5/null null/null ok', '/ceph/lab 1010/1000 7/null over'],
    ],
    ['silence as no quota', '', []],
  ]);
});

describe("a site's report", () => {
  it("reads the Alliance's, in decimal and binary units", () => {
    assert.deepEqual(rowsOf(readAlliance, ALLIANCE_REPORT), [
      `~ user ${46e9}/${50e9} 12000/500000 near`,
      `/scratch/researcher user ${3 * G}/${20 * T} 1/1000000 ok`,
      `/project/def-optics project def-optics ${310e9}/${1000e9} 503000/500000 over`,
      '/nearline/def-optics project def-optics 0/null 0/null ok',
      '/project/6007001 project unread',
    ]);
  });

  it("reads the Alliance's older layouts", () => {
    const text = `   /project (group def-optics)           900G/1000G           70k/1005k
           Home (ada)         120 kB/47 GB              25/500k
Breakdown for project def-optics (Last update: 2023-01-02 03:04:05)
           ada           4708             4.20 GiB              On disk`;
    assert.deepEqual(rowsOf(readAlliance, text), [
      `/project/def-optics group def-optics ${900 * G}/${1000 * G} 70000/1005000 near`,
      `~ user ${120e3}/${47e9} 25/500000 ok`,
    ]);
  });

  it("reads CSCS's, and keeps a row of the wrong length as it came", () => {
    assert.deepEqual(rowsOf(readCscs, CSCS_REPORT), [
      `/iopsstor/scratch/cscs/researcher user ${8 * G}/null 310/null ok`,
      `/capstor/scratch/cscs/researcher user ${15 * T}/${150 * T} 1200000/1000000 1w2d over`,
      `/capstor/store/cscs/swissai/b07 project ${140 * T}/${150 * T} 400000/1000000 near`,
      '/capstor/store/cscs/swissai/b08 user unread',
      `~ user ${5 * G}/${50 * G} 25000/500000 ok`,
    ]);
  });
});

describe('every quota reader', () => {
  it('gives numbers or nothing for any damage to its text', () => {
    const damage = fc.string({ unit: fc.constantFrom(...'\n |:,/*[]-.09Gk') });
    const text = fc.constantFrom(...samples, ALLIANCE_REPORT, CSCS_REPORT);
    fc.assert(
      fc.property(text, fc.nat(900), fc.nat(30), damage, (whole, at, cut, insert) => {
        const damaged = whole.slice(0, at) + insert + whole.slice(at + cut);
        const readers = [readLustre, readGpfs, readLinux, readBeegfs, readCeph];
        const read = [
          ...readers.flatMap((reader) => reader(damaged, PLACE)?.map(summary) ?? []),
          ...[readAlliance, readCscs].flatMap((reader) => rowsOf(reader, damaged)),
        ];
        assert.doesNotMatch(read.join('\n'), /NaN|undefined|Infinity|\d\/0 /);
      }),
      { seed: 1, numRuns: 300 },
    );
  });
});
