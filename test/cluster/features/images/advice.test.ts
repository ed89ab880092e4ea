import assert from 'node:assert/strict';
import {
  askToInstallEdf,
  createEnvironment,
} from '../../../../src/features/images/environmentQuestions';
import { buildImage, pullImage } from '../../../../src/features/images/questions';
import { buildHost, recipeFile } from '../../../support/hosts';
import { HOME, onLogin } from '../../../support/lab';
import { Laptop } from '../../../support/laptop';
import { useProfile } from '../../../support/profiles';
import { ESCAPE, ScriptedUser } from '../../../support/user';

const recipe = (name: string, text: string) => recipeFile(name, { [name]: text });

describe('what is asked before an image, an environment or an EDF is made', () => {
  const laptop = new Laptop();

  it("passes on the site's advice, and asks before it replaces an EDF or an image", async () => {
    const { workbench } = laptop;
    const user = new ScriptedUser();
    const cancelled = { kind: 'cancelled' };
    await onLogin('mkdir .edf; touch tool.sif; echo old >.edf/mine.toml');
    await useProfile(laptop, 'nodes: { internet: false }\nrules: { conda: discouraged }');
    const host = buildHost(laptop.cluster, user);

    user.answers('advises against conda', ESCAPE);
    const environment = recipe('environment.yml', 'dependencies: [python]\n');
    await assert.rejects(createEnvironment(workbench, host, environment), cancelled);
    user
      .answers("The image's name", 'registry.example/base')
      .answers('Where should it be downloaded?', ESCAPE);
    await assert.rejects(pullImage(workbench, host, laptop.cluster), cancelled);

    user.answers('Replace ~/.edf/mine.toml?', 'Replace');
    await askToInstallEdf(host, recipe('mine.toml', 'image = "/new.sqsh"\n'));
    user.wasTold('Installed ~/.edf/mine.toml');
    assert.equal(await onLogin('cat .edf/mine.toml'), 'image = "/new.sqsh"');

    user
      .answers('have no internet', 'Build Anyway')
      .answers('Start, or change a setting', 'Job Options')
      .answers("sbatch's options", 'hold')
      .answers('Type options, such as', '--hold')
      .answers('Start, or change a setting', 'Save As')
      .answers('Its path on the cluster', '~/tool.sif')
      .answers('Start, or change a setting', 'Start')
      .answers('Replace tool.sif?', 'Replace');
    const text = 'Bootstrap: docker\nFrom: registry.example/base\n%files\n  parts /parts\n';
    const file = recipe('tool.def', text);
    const skipped = [{ path: 'parts/pipe', reason: 'It is neither a file nor a folder.' }];
    const root = {
      ...file.root,
      contentsOf: async () => ({ files: [], emptyFolders: [], skipped }),
    };
    const { output } = await buildImage(workbench, host, { ...file, root });
    assert.equal(output, `${HOME}/tool.sif`);
    user.wasTold('parts/pipe is left out of the build');
    user.done();
  });
});
