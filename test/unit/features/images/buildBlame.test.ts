import fc from 'fast-check';
import {
  blameDefinition,
  blameDockerfile,
  blamePackages,
} from '../../../../src/features/images/blame';
import { inputsOf } from '../../../../src/features/images/definition';
import { copiedPaths } from '../../../../src/features/images/dockerfile';
import { examples } from '../../../support/helpers';

describe('the line that a failure points to', () => {
  const definition = `Bootstrap: docker
From: a:1
%files
  /data/a /a
%post
  make
  cd b && pip install "$X" torch
  pip install numpy
  make
%test
  false
`;
  const inPost = (...commands: string[]): string =>
    `Running post scriptlet\n+ ${commands.join('\n+ ')}\nFATAL:   while running %post section: exit status 1`;
  examples(
    (log: string) => Object.values(blameDefinition(definition, log) ?? {}),
    [
      [inPost('make'), [5, '%post']],
      [inPost('make', 'cd b', "pip install 'x y' torch"), [6, '%post']],
      [inPost('make', 'pip install numpy', 'make'), [8, '%post']],
      [inPost('unheard of'), [4, '%post']],
      ['+ make\nRunning testscript\nFATAL:   failed to execute %test script', [9, '%test']],
      ['FATAL:   unable to copy files: while copying [/data/a] to /x', [3, '%files']],
      ['FATAL:   While performing build: conveyor failed to get: denied', [1]],
      ['FATAL:   while creating squashfs', []],
    ],
  );

  const dockerfile = 'FROM a\nRUN make \\\n  all\nRUN true\n';
  examples(
    (log: string) => blameDockerfile(dockerfile, log)?.line,
    [
      ['STEP 1/3: FROM a\nSTEP 2/3: RUN make   all\nError: building at STEP', 1],
      ['STEP 3/3: RUN true\nCOMMIT x\n[ERROR] no space', undefined],
      ['------\nDockerfile:4\n--------------------', 3],
    ],
  );

  const packages = 'numpy-base\n  - conda-forge::NumPy>=2\nscikit_learn\n';
  examples(
    (log: string) => blamePackages(packages, log)?.line,
    [
      ['ERROR: No matching distribution found for scikit-learn', 2],
      ['PackagesNotFoundError: The following packages are missing:\n\n  - numpy>=2', 1],
      ['ERROR: No matching distribution found for six', undefined],
    ],
  );

  it('is in the file for any text and any log', () => {
    const unit = fc.constantFrom(...definition.split(/(?<=\s)/), '\\\n', 'COPY ', '[', '"', '\r');
    const log = fc.constantFrom(
      inPost('make'),
      inPost(''),
      'FATAL: conveyor failed',
      'STEP 1/1: make',
    );
    fc.assert(
      fc.property(fc.string({ unit, maxLength: 30 }), log, (text, printed) => {
        copiedPaths(text);
        const places = [blameDefinition, blameDockerfile].map((blame) => blame(text, printed));
        return [...places, ...inputsOf(text)].every(
          (at) => !at || at.line < text.split('\n').length,
        );
      }),
      { seed: 1 },
    );
  });
});
