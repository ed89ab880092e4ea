import assert from 'node:assert/strict';
import { edf } from '../../../src/languages/edf';
import type { PathState } from '../../../src/remote/remotePaths';
import { examples } from '../../support/helpers';
import {
  accepting,
  fixed,
  labelsAt,
  ON_CLUSTER,
  summaries,
  withCursor,
} from '../../support/languages';

const TOP = 'image = "ubuntu"\n';

describe('EDF images', () => {
  examples(
    (image: string) => summaries(edf, `image = "${image}"`).map((summary) => summary.split(':')[0]),
    [
      ['nvcr.io#nvidia/pytorch:25.01-py3', []],
      ['me@nvcr.io/nvidia/pytorch:25.11-Py3', []],
      ['localhost:5000/a@sha256:0f', []],
      ['${SCRATCH}/Image.sqsh', []],
      ['', []],
      ['docker://ubuntu', ['warning bad-image']],
      ['Ubuntu:24.04', ['warning bad-image']],
      ['images/a.sqsh', ['warning bad-image']],
      ['/a/b.sif', ['warning bad-image']],
      ['~/a.sqsh', ['warning not-expanded']],
    ],
  );
});

describe('EDF checks', () => {
  examples(
    (rest: string) => summaries(edf, TOP + rest),
    [
      ['mounts = ["/a", "${A:-}/b:/b:ro+private", "./d.sqsh:/d:sqsh", "tmpfs:/t"]', []],
      ['base_environment = ["a", "./b.toml"]\nenv = { A = "$${B}", PATH = "${PATH}:/a" }', []],
      ['[annotations.com.hooks]\nssh.enabled = "true"\nnew.thing = "x"', []],
      ['[env]\nenv = "test"\n[annotations]\norg.base.image = "a"', []],
      ['mounts = ["/a:/b:rw+nosuid+rbind", "tmpfs:/t:size=1G", "/a:/b:${FLAGS}"]', []],
      [
        'mounts = ["/a:/b:readonly", "/a:/b:ro+z", "/a:/b:ro+rw"]',
        ['warning bad-mount: readonly', 'warning bad-mount: z', 'warning bad-mount: ro+rw'],
      ],
      ['mounts = ["/a:"]', ['error bad-mount: /a:']],
      [
        'mounts = ["/a:ro", "/a:/b:sqsh+ro"]',
        ['warning bad-mount: ro', 'warning bad-mount: sqsh+ro'],
      ],
      ['mounts = [1]', ['error wrong-type: [1]']],
      ['[mounts]\na = "b"', ['error wrong-type: mounts']],
      ['env = { A = "1", }', ['error toml-syntax: }']],
      ['workdir = "$(pwd)"', ['warning not-expanded: $(']],
      ['workdir = "/<user>"', ['warning placeholder: <user>']],
      ['[env]\nA = "1"\nB = "${A}"', ['warning undefined-variable: ${A}']],
      ['com.hooks.ssh.enabled = "true"', ['warning misplaced-key: com.hooks.ssh.enabled']],
      ['[annotations]\ncom.hooks.cxi.enabled = "yes"', ['warning bad-value: yes']],
      [
        '[annotations]\ncom.hooks.ssh.authorize_ssh_key = "ssh-rsa AAAA"',
        ['warning bad-value: ssh-rsa AAAA'],
      ],
      [
        'writable = false\nmounts = ["/users"]\n[annotations]\ncom.hooks.ssh.enabled = "true"',
        ['warning hook-conflict: /users', 'warning hook-conflict: com.hooks.ssh.enabled'],
      ],
    ],
  );

  it('reports what a cluster lacks, and nothing that it could not tell', () => {
    const text =
      'base_environment = "bases"\nmounts = ["/gone:/a", "${NO}/b", "/here", "/hidden", "./x"]';
    const states: [string, PathState][] = [
      ['/gone', 'missing'],
      ['${NO}/b', { unset: 'NO' }],
      ['/here', 'present'],
      ['/hidden', 'unknown'],
    ];
    assert.deepEqual(
      edf.remotePaths!(text),
      states.map(([path]) => path),
    );
    assert.deepEqual(summaries(edf, text, { ...ON_CLUSTER, paths: new Map(states) }), [
      'warning not-on-cluster: bases',
      'warning missing-path: /gone',
      'warning undefined-variable: ${NO}/b',
    ]);
  });

  it('says so when a value is too long for the TOML parser', () => {
    assert.deepEqual(summaries(edf, `image = '${'a'.repeat(1e6)}'`), ['warning file-too-large: ']);
  });

  const nestings: [string, string, (depth: number) => string][] = [
    ['lists', '[', (depth) => `x = ${'['.repeat(depth)}${']'.repeat(depth)}`],
    ['inline tables', '{', (depth) => `x = ${'{a='.repeat(depth)}1${'}'.repeat(depth)}`],
    ['dotted keys', '.', (depth) => `${'"" . '.repeat(depth - 1)}a = 1.5`],
    ['headers', '.', (depth) => `[${'a.'.repeat(depth - 1)}a]`],
  ];
  for (const [kind, mark, nest] of nestings) {
    it(`checks ${kind} 32 levels deep, and refuses more`, () => {
      assert.match(summaries(edf, `image = "a"\n${nest(32)}`).join(), /^warning unknown-key/);
      for (const depth of [33, 900_000]) {
        const text = `image = "a"\n${nest(depth)}`;
        assert.deepEqual(summaries(edf, text), [`warning too-complex: ${mark}`]);
      }
    });
  }

  it('counts no level in a string or a comment, or for what has been closed', () => {
    const marks = '[.{'.repeat(40);
    const strings = [`"\\"${marks}"`, `'${marks}'`, `"""\n"${marks}""""`, `'''\n''${marks}'''`];
    const values = [...strings, ...Array<string>(40).fill('[1.5]')];
    const text = `image = "a" # ${marks}\nx = [${values.join(', ')}]`;
    assert.deepEqual(summaries(edf, text), ['warning unknown-key: x']);
  });

  it('refuses over 100,000 values', () => {
    const text = `image = "a"\nx = [${'1,'.repeat(100_001)}]`;
    assert.deepEqual(summaries(edf, text), ['warning too-complex: ,']);
  });

  it("refuses a table's name of over 250 characters, which each of its keys would repeat", () => {
    const name = 'a'.repeat(251);
    for (const table of [`[${name}]\nb = 1`, `${name} = { b = 1 }`]) {
      assert.deepEqual(summaries(edf, `image = "a"\n${table}`), [`warning too-complex: ${name}`]);
    }
  });
});

describe('EDF quick fixes', () => {
  examples(
    (rest: string) => fixed(edf, TOP + rest).slice(TOP.length),
    [
      ['mounts = [\n"/a"\n"/b"]', 'mounts = [\n"/a",\n"/b"]'],
      ['workdir = /a/b # note', 'workdir = "/a/b" # note'],
      ['workdir = “/a”', 'workdir = "/a"'],
      ['```\n', ''],
      ['mount = ["/a"]', 'mounts = ["/a"]'],
      ['mounts = "/a"', 'mounts = ["/a"]'],
      ['mounts = ["/a:/b:ro,private"]', 'mounts = ["/a:/b:ro+private"]'],
      ['writable = "true"', 'writable = true'],
      ['workdir = "~/a"', 'workdir = "${HOME}/a"'],
      ['workdir = "$SCRATCH/a"', 'workdir = "${SCRATCH}/a"'],
      ['[annotation]', '[annotations]'],
      ['[env]\nN = 4', '[env]\nN = "4"'],
      ['[env]\nA = "1"\nmounts = [\n"/a"]\n', 'mounts = [\n"/a"]\n[env]\nA = "1"\n'],
      [
        '[annotations]\ncom.hooks.cxi.enable = "true"',
        '[annotations]\ncom.hooks.cxi.enabled = "true"',
      ],
    ],
  );
});

describe('EDF completion in a half-typed file', () => {
  const context = { ...ON_CLUSTER, folderEntries: ['data/', 'a.sqsh', 'a"b', 'c:d'] };
  examples(
    (marked: string) => labelsAt(edf, marked, context),
    [
      ['image = "a\n[env]\n[▮', ['[annotations]']],
      [
        '[annotations.com.hooks.ssh]\nenabled = "true"\n▮p',
        ['authorize_ssh_key', 'port', '[env]', '[annotations]'],
      ],
      ['[annotations]\ncom.hooks.netstack.source = "▮', ['artifact', 'host']],
      ['writable = ▮', ['true', 'false']],
      ['base_environment = ["a", "▮', ['pytorch', 'base']],
      ['mounts = [\n  "/a",\n  "/b/▮', ['data/', 'a.sqsh']],
      ['mounts = ["/a:/▮', []],
      ['mounts = ["/a:/b:ro+▮', ['ro', 'private', 'rprivate', 'sqsh']],
      ['# im▮', []],
    ],
  );
  examples(
    ([marked, label]: string[]) => accepting(edf, marked!, label!, context),
    [
      [['im▮', 'image'], 'image = ""'],
      [['wr▮ = true', 'writable'], 'writable = true'],
      [['[e▮]', '[env]'], '[env]'],
      [
        ['[annotations]\ncom.hooks.s▮', 'com.hooks.ssh.port'],
        '[annotations]\ncom.hooks.ssh.port = ""',
      ],
      [
        ['[annotations]\ncom.hooks.aws_ofi_nccl.en▮', 'com.hooks.aws_ofi_nccl.enabled'],
        '[annotations]\ncom.hooks.aws_ofi_nccl.enabled = ""',
      ],
      [
        ['[annotations]\ncom.hooks.aws_ofi_nccl.enabled = "t▮"', 'true'],
        '[annotations]\ncom.hooks.aws_ofi_nccl.enabled = "true"',
      ],
      [['image = "${SCRATCH}/a▮"', 'a.sqsh'], 'image = "${SCRATCH}/a.sqsh"'],
      [['workdir = "/a/$▮"', '${USER}'], 'workdir = "/a/${USER}"'],
      [['workdir = "${S▮}/a"', '${SCRATCH}'], 'workdir = "${SCRATCH}/a"'],
    ],
  );

  it('asks for the folder that is being typed in', () => {
    assert.equal(edf.remoteFolderAt!(...withCursor('mounts = ["${SCRATCH}/a/b▮')), '${SCRATCH}/a/');
    assert.equal(edf.remoteFolderAt!(...withCursor('image = "nvcr.io/▮')), undefined);
  });
});

describe('EDF hover and outline', () => {
  const text = 'image = "a\n[annotations.com.hooks]\nssh.po▮rt = "1"';

  it('explains a key by its whole name', () => {
    assert.equal(edf.hover(...withCursor(text))?.title, 'com.hooks.ssh.port');
  });

  it('puts keys under their tables', () => {
    assert.deepEqual(
      edf.outline(withCursor(text)[0]).map(({ name, children }) => [name, children?.[0]?.name]),
      [
        ['image', undefined],
        ['annotations.com.hooks', 'ssh.port'],
      ],
    );
  });
});
