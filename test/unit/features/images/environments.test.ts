import type { ImageKind } from '../../../../src/cluster/storage/images';
import type { Environment } from '../../../../src/features/attach/environment';
import {
  environmentAt,
  referenceTo,
  replacing,
} from '../../../../src/features/images/environments';
import { Sites } from '../../../../src/sites/sites';
import { examples } from '../../../support/helpers';

describe("a row of the Images view, in the place of a preset's environment", () => {
  const generic = new Sites('none').get(undefined);
  const site = { ...generic, builds: { ...generic.builds, pythonModules: ['gcc', 'python'] } };
  const container = { runtime: 'apptainer' as const, image: '/old.sif', binds: ['/data'] };
  examples(
    ([old, kind, path]: [Environment, ImageKind, string]) =>
      replacing(old, environmentAt(site, referenceTo({ kind, path }))),
    [
      [[{ container }, 'conda', '/a b.sif'], { conda: '/a b.sif', modules: [] }],
      [
        [{ modules: ['cuda', 'gcc'], conda: 'old' }, 'venv', '/v'],
        { venv: '/v', modules: ['cuda', 'gcc', 'python'] },
      ],
      [
        [{ modules: ['cuda'], container }, 'sif', '/new.sif'],
        { modules: ['cuda'], container: { ...container, image: '/new.sif' } },
      ],
    ],
  );
});
