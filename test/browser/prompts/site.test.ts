import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { eventually } from '../../support/eventually';
import { exec, onLogin } from '../../support/lab';
import { Prompts } from '../../support/prompts';
import { walk } from '../../support/walk';

const FILES = {
  'strict.site.yaml': `name: Strict
slurm: { choosesPartition: true }
storage:
  - { name: Home, path: $HOME }
  - { name: Scratch, path: $HOME/scratch, purgeDays: 30 }
  - { name: Work, path: $HOME/work, purgeDays: 60 }
transfer: { host: transfer.example }
nodes: { internet: false }
rules:
  editorOnLoginNode: discouraged
  conda: discouraged
  condaNote: Its many small files slow the file system down.
`,
  'tool.def': 'Bootstrap: docker\nFrom: registry.example/base\n%files\n  parts /parts\n',
  'environment.yml': 'name: tools\ndependencies: [python]\n',
  'mine.toml': 'image = "/new.sqsh"\n',
};

describe("the rarer prompts about a site's rules, files and images", function () {
  let ask: Prompts;
  walk(this, 'prompts-site', () => ask.editor);

  async function upload(kind: 'Files' | 'Folder', name: string, folder: string): Promise<void> {
    await ask.keys.run(`HPC: Upload ${kind}`);
    await ask.file(`Upload ${kind}`, ask.local(name));
    await ask.keys.pick('Home');
    await ask.file('Upload to Which Folder?', `/home/researcher/${folder}`);
  }

  before(async () => {
    await onLogin('mkdir scratch work .edf; touch gone.txt tool.sif; echo old >.edf/mine.toml');
    ask = await Prompts.open({ 'hpc.clusters': [{ name: 'hlrn' }] }, FILES);
    fs.mkdirSync(ask.local('parts'));
    fs.writeFileSync(ask.local('parts/a'), '1');
    await exec(['mkfifo', ask.local('parts/pipe')]);
  });

  it('knows no purge rule until it has a profile', async () => {
    await ask.keys.run('HPC: Show Files Due for Purging');
    await ask.toast('No purge rule is known');
    await ask.keys.run('HPC: Import Site Profile');
    await ask.file('Import Site Profile', ask.local('strict.site.yaml'));
    await ask.dialog('Import the profile', 'Import');
    await ask.toast('Imported the site profile');
    await ask.editCluster('Site', 'Which site?', 'Strict');
    await ask.keys.run('HPC: Show Files Due for Purging');
    await ask.list('Where?', 'Scratch');
    await ask.toast('No file in /home/researcher/scratch is due');
  });

  it('passes on what the site advises', async () => {
    await ask.keys.run('HPC: Open Window on Login Node');
    await ask.dialog('would rather you used a compute node', 'Cancel');
    await ask.keys.run('HPC: Create Environment on Cluster');
    await ask.list('Which file?', 'Another File');
    await ask.file('Create Environment', ask.local('environment.yml'));
    await ask.dialog('advises against conda', 'Cancel');
    await ask.keys.run('HPC: Pull Image');
    await ask.box("The image's name", 'registry.example/base');
    await ask.list('Where should it be downloaded?');
    await ask.keys.openFile('hello.sbatch');
    await ask.keys.run('HPC: Submit with Options');
    await ask.keys.pick('Partition');
    await ask.toast('Strict chooses the partition');
    await ask.keys.press('Escape');
  });

  it('asks before it replaces an EDF or an image', async () => {
    await ask.keys.openFile('mine.toml');
    await ask.keys.run('HPC: Install EDF');
    await ask.dialog('Replace ~/.edf/mine.toml?', 'Replace');
    await ask.toast('Installed ~/.edf/mine.toml');
    assert.equal(await onLogin('cat .edf/mine.toml'), 'image = "/new.sqsh"');

    await ask.keys.openFile('tool.def');
    await ask.keys.run('HPC: Build Image for Cluster');
    await ask.dialog('have no internet', 'Build Anyway');
    await ask.keys.pick('Job Options');
    await ask.box("sbatch's options", 'hold');
    await ask.box('Type options, such as', '--hold');
    await ask.keys.pick('Save As');
    await ask.box('Its path on the cluster', '~/tool.sif');
    await ask.list('Start, or change a setting', 'Start');
    await ask.dialog('Replace tool.sif?', 'Replace');
    await ask.toast('parts/pipe is left out of the build');
  });

  it('says what an upload left out, and resumes one that failed', async () => {
    await ask.keys.run('View: Close All Editors');
    await upload('Folder', 'parts', 'work');
    await ask.toast('Left out parts/pipe');
    await onLogin('chmod 500 scratch');
    await upload('Files', 'hello.sbatch', 'scratch');
    await ask.editor.notification('The upload of hello.sbatch failed').waitFor();
    await onLogin('chmod 700 scratch');
    await ask.toast('The upload of hello.sbatch failed', 'Resume');
    await eventually('it is there', () => onLogin('ls scratch/hello.sbatch'));
  });

  it('points very large data to the transfer host', async () => {
    await exec(['truncate', '--size=51G', ask.local('huge.bin')]);
    await upload('Files', 'huge.bin', 'work');
    await ask.dialog("the site's transfer host, transfer.example", 'Cancel');
    assert.equal(await onLogin('ls -A work'), 'parts');
  });

  it('says when a file that should go has gone', async () => {
    await ask.keys.openRow('Files', /^Home/);
    await ask.keys.goToRow('Files', /^gone.txt/);
    await onLogin('rm gone.txt');
    await ask.keys.chooseFromMenu('Delete');
    await ask.toast('There is nothing left to delete');
  });
});
