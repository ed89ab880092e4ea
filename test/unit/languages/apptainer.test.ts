import assert from 'node:assert/strict';
import { apptainer } from '../../../src/languages/apptainer';
import { examples } from '../../support/helpers';
import { accepting, fixed, labelsAt, summaries, withCursor } from '../../support/languages';

const TOP = 'Bootstrap: docker\nFrom: ubuntu:24.04\n';

describe('Apptainer headers', () => {
  examples(
    (text: string) => summaries(apptainer, text),
    [
      ['# note\nBootStrap: docker # why\n\nfrom: a:B\n%runscript\n', []],
      ['Bootstrap: zypper\nMirrorURL: a\nOtherURL12: b\nInclude: c \\\n  d\n', []],
      ['Bootstrap: {{ AGENT }}\n%arguments\nAGENT=docker', []],
      ['# nothing\n', ['error empty-file: ']],
      ['Bootstrap: Docker\nFrom: a', ['error unknown-agent: Docker']],
      ['Bootstrap: docker', ['error missing-key: Bootstrap: docker']],
      ['Bootstrap: yum\nMirrorURL: a/%{OSVERSION}', ['warning missing-key: Bootstrap: yum']],
      ['From: a\nBootstrap: scratch', ['error missing-bootstrap: From: a']],
      [
        `${TOP}From: b\nInclude: c`,
        ['warning overridden: From: ubuntu:24.04', 'info ignored-text: Include: c'],
      ],
      [`${TOP}Stage: a \\\n\nRegistry: b`, ['error broken-continuation: \\']],
      [
        `${TOP}export TZ=a\nRUN ln a b`,
        ['error command-in-header: export TZ=a', 'error dockerfile-syntax: RUN ln a b'],
      ],
      ['Bootstrap: docker\nFrom\u200b: a', ['error invisible-character: \u200b']],
      ['Bootstrap: docker\nFrom: docker://a', ['warning bad-image: docker://a']],
    ],
  );
});

describe('Apptainer sections', () => {
  examples(
    (rest: string) => summaries(apptainer, TOP + rest),
    [
      ['%POST -c /bin/bash\nsource a\n%post\n%apprun a\n%help\nRUN it — apt install a', []],
      ['Stage: a\nBootstrap: scratch\n%files from a\n"a b" c', []],
      ['%env', ['error unknown-section: %env']],
      ['%post\ncat <<END\n%wheel ALL\nEND', ['error unknown-section: %wheel']],
      ['  %post', ['error bad-section: %post']],
      ['%apprun', ['error bad-section: %apprun']],
      ['%post -c', ['error bad-section: %post -c']],
      [
        '%post\n#{{ A }}\n#\n{{ B }}',
        ['warning undefined-variable: {{ A }}', 'warning undefined-variable: {{ B }}'],
      ],
      ['%files a', ['warning bad-section: a']],
      ['%files from later\nBootstrap: scratch\nStage: later', ['warning unknown-stage: later']],
      ['%files\na # note\na b c', ['warning ignored-text: #', 'warning ignored-text: c']],
      ['%post\necho {{ A }} {{ A }} {{ .B }} # x {{ C }}', ['warning undefined-variable: {{ A }}']],
      ['%arguments\nA=1\nBootstrap: scratch\n%help\n{{A}}', ['warning undefined-variable: {{A}}']],
      [
        '%post\napt-get update && apt-get install a',
        ['warning interactive-install: apt-get install'],
      ],
      ['%post\napt -qy install a\nyes | dnf install a\nzypper -n in a\napt install \\\n a -y', []],
      ['%post\napt-get install -y tzdata', ['warning interactive-install: tzdata']],
      ['%post\nexport DEBIAN_FRONTEND=noninteractive\napt-get install -y tzdata', []],
      ['%post\nRUN ls\ncat >Dockerfile <<END\nRUN ls\nEND', ['warning dockerfile-syntax: RUN']],
      ['%post\npip\u00a0install a\necho a\u00a0b', ['warning invisible-character: \u00a0']],
      ['%post\nsource a', ['warning bashism: source']],
      ['%runscript\n#!/usr/bin/env python3\nENV = 1\nRUN if ENV else 0', []],
    ],
  );
});

describe('Apptainer quick fixes', () => {
  examples(
    (rest: string) => fixed(apptainer, TOP + rest).slice(TOP.length),
    [
      ['export TZ=a\nRUN ln a b\n%post\n    ls\n', '%post\n    export TZ=a\n    ln a b\n    ls\n'],
      ['ENV A 1\n', '\n%post\n    export A=1\n'],
      ['Stgae: a', 'Stage: a'],
      ['%enviroment', '%environment'],
      ['%run', '%runscript'],
      ['%post\t-c /bin/bash', '%post -c /bin/bash'],
      ['%post\nWORKDIR /a', '%post\ncd /a'],
      ['%post\nyum install a', '%post\nyum install -y a'],
      ['%post\npip install –upgrade a', '%post\npip install --upgrade a'],
      ['%post\nsource a', '%post -c /bin/bash\nsource a'],
    ],
  );
  examples(
    (text: string) => fixed(apptainer, text),
    [
      ['Bootstrap: docker\nFROM a:1', 'Bootstrap: docker\nFrom: a:1'],
      ['From: a\nBootstrap: docker\n', 'Bootstrap: docker\nFrom: a\n'],
    ],
  );
});

describe('Apptainer completion', () => {
  examples(
    (marked: string) => labelsAt(apptainer, marked),
    [
      ['▮', ['Bootstrap']],
      ['Bootstrap: debootstrap\nInclude: a\n▮', ['OSVersion', 'MirrorURL', 'Stage']],
      [`${TOP}Stage: a\nBootstrap: scratch\nStage: b\n%files from ▮`, ['a']],
      [`${TOP}%appinstall tool\n%apprun ▮`, ['tool']],
      [`${TOP}%post\necho {{ ▮\n%arguments\nA=1`, ['A']],
      [`${TOP}%post\necho ▮`, []],
    ],
  );
  examples(
    ([marked, label]: string[]) => accepting(apptainer, marked!, label!),
    [
      [['Bootstrap: docker-▮', 'docker-daemon'], 'Bootstrap: docker-daemon'],
      [['Bootstrap: docker\nF▮', 'From'], 'Bootstrap: docker\nFrom: '],
      [['%post\n    %en▮', '%environment'], '%post\n%environment'],
    ],
  );
});

describe('Apptainer hover and outline', () => {
  examples(
    (marked: string) => apptainer.hover(...withCursor(marked))?.paragraphs.at(-1),
    [
      ['Bootstrap: busy▮box', 'Needs MirrorURL.'],
      [`${TOP}%po▮st`, 'Installs software in the image. It runs in sh, or the shell after -c.'],
      [`${TOP}%ru▮nscript`, 'What "apptainer run" does.'],
      [`${TOP}%arguments\nA = b=c\n%post\n{{ ▮A }}`, 'Its default is: b=c'],
    ],
  );

  it('lists the sections of each stage', () => {
    const outline = apptainer.outline(`${TOP}Stage: a\n%post\nBootstrap: scratch\n%files from a`);
    assert.deepEqual(
      outline.map(({ name, children }) => [name, ...children!.map((child) => child.name)]),
      [
        ['a', '%post'],
        ['Stage 2', '%files'],
      ],
    );
  });
});
