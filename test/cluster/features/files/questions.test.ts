import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { confirmAndDelete } from '../../../../src/features/files/deleteQuestions';
import type { TransferDialogs } from '../../../../src/features/files/questions';
import type { UploadSource } from '../../../../src/features/files/upload';
import { confirmAndUpload } from '../../../../src/features/files/uploadQuestions';
import { searchForDueFiles } from '../../../../src/features/storage/questions';
import { inMemory, type UploadFile } from '../../../../src/remote/transfer/items';
import { parseProfile } from '../../../../src/sites/parse';
import { exec, HOME, onLogin } from '../../../support/lab';
import { Laptop } from '../../../support/laptop';
import { ESCAPE, ScriptedUser } from '../../../support/user';

const STRICT = `name: Strict
storage:
  - { name: Home, path: $HOME }
  - { name: Scratch, path: $HOME/scratch, purgeDays: 30 }
  - { name: Work, path: $HOME/work, purgeDays: 60 }
transfer: { host: transfer.example }`;

describe('what is asked and said about files', () => {
  const laptop = new Laptop();
  let user: ScriptedUser;

  async function useStrictSite(): Promise<void> {
    await laptop.workbench.sites.import('strict', parseProfile(STRICT, 'strict'));
    await laptop.use({ site: 'strict' }).connect();
  }

  function upload(file: UploadFile, folder: string, skipped: UploadSource['skipped'] = []) {
    const dialogs: TransferDialogs = {
      ...user,
      output: { warn: String, error: String, show: assert.fail },
      openLink: assert.fail,
      describeError: ({ message }) => message,
      showingErrors: async (work) => void (await work),
    };
    const source = { files: [file], emptyFolders: [], folderModes: new Map(), skipped };
    const start = (): Promise<void> =>
      confirmAndUpload(laptop.workbench, dialogs, laptop.cluster, {
        items: [{ name: file.path, find: async () => source }],
        folder: `${HOME}/${folder}`,
        resume: start,
      });
    return start();
  }

  beforeEach(async () => {
    user = new ScriptedUser();
    await onLogin('mkdir scratch work');
  });
  afterEach(() => user.done());

  it('says what an upload left out, resumes one that failed or was stopped, and warns of a huge one', async () => {
    await useStrictSite();
    const small = { ...inMemory(Buffer.from('1')), path: 'a' };
    await upload(small, 'work', [{ path: 'parts/pipe', reason: 'It is a pipe.' }]);
    user.wasTold(/^Uploaded 1 file .* Left out parts\/pipe: It is a pipe/);

    await onLogin('chmod 500 scratch');
    await upload(small, 'scratch');
    await onLogin('chmod 700 scratch');
    await user.wasTold('The upload of a failed').buttons.Resume!();
    assert.equal(await onLogin('cat scratch/a'), '1');

    const text = randomBytes(3_000_000).toString('hex');
    const whole = inMemory(Buffer.from(text));
    let hasStopped = false;
    const read: UploadFile['read'] = (start) => {
      if (!hasStopped) user.cancel.abort();
      hasStopped = true;
      return whole.read(start);
    };
    await upload({ ...whole, path: 'weights', read }, 'work');
    assert.equal(await onLogin('ls work'), 'a');
    await user.wasTold('The upload of weights was stopped').buttons.Resume!();
    assert.equal(await onLogin('md5sum <work/weights'), await exec(['md5sum'], text));

    user.answers("the site's transfer host, transfer.example", ESCAPE);
    const huge = { path: 'huge', size: 51 * 1024 ** 3, read: assert.fail };
    await assert.rejects(upload(huge, 'work'), { kind: 'cancelled' });
    assert.equal(await onLogin('ls -A work'), 'a\nweights');
  });

  it('asks for the name of ~/.ssh, deletes a read-only folder, and says when a file has gone', async () => {
    const remove = (name: string) =>
      confirmAndDelete(laptop.workbench, user, laptop.cluster, [`${HOME}/${name}`]);
    await laptop.cluster.connect();
    user
      .answers(/may be unable to log in.* Type .ssh/, '')
      .answers('Type .ssh', '.ssh')
      .answers(`${HOME}/.ssh (`, ESCAPE);
    await assert.rejects(remove('.ssh'), { kind: 'cancelled' });

    await onLogin('head -c 3M /dev/zero >work/a; chmod 555 work');
    user.answers(`Delete work from hlrn for good?\n${HOME}/work (3 MiB in 2 files)`, 'Delete');
    await remove('work');
    assert.equal(await onLogin('ls -A'), '.ssh\nscratch');
    await remove('work');
    user.wasTold('There is nothing left to delete');
  });

  it('knows no purge rule until it has a profile, and then asks where to look', async () => {
    assert.equal(await searchForDueFiles(user, laptop.cluster), undefined);
    user.wasTold('No purge rule is known');
    await useStrictSite();
    await laptop.cluster.storage.refresh();
    user.answers('Where?', 'Scratch');
    assert.equal(await searchForDueFiles(user, laptop.cluster), undefined);
    user.wasTold(`No file in ${HOME}/scratch is due`);
  });
});
