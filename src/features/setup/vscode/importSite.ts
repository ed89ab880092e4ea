import { posix } from 'node:path';
import type * as vscode from 'vscode';
import { HpcError } from '../../../base/errors';
import { cleanScript } from '../../../languages/sbatch/clean';
import { summariseReach } from '../../../sites/summary';
import { askForFile } from '../../shared/vscode/ask';
import { openSaved } from '../../shared/vscode/documents';
import { answered, confirm } from '../../shared/vscode/messages';
import type { Workbench } from '../../workbench';

const MAX_PROFILE_BYTES = 100_000;

/** Returns the id of the profile, once the user has seen what it names and agreed. */
export async function importSite({ sites }: Workbench, given?: vscode.Uri): Promise<string> {
  const options = { title: 'Import Site Profile', filters: { 'Site profile': ['yaml', 'yml'] } };
  const uri = given ?? (await askForFile(options));
  const fileName = posix.basename(uri.path);
  const file = await openSaved(uri);
  if (file.size > MAX_PROFILE_BYTES) {
    throw new HpcError('bad-input', `${fileName} is too large to be a site profile.`, {
      nextStep: 'Choose the YAML file that your lab shared.',
    });
  }
  const text = cleanScript(await file.read()).toString();
  const { parseProfile } = await import('../../../sites/parse');
  const profile = parseProfile(text, fileName);
  const id = sites.idFor(fileName);
  const action = sites.ids().includes(id) ? 'Replace' : 'Import';
  const detail = `${summariseReach(profile)}\n\nGo on only if you trust whoever shared it.`;
  await answered(confirm(`${action} the profile "${profile.name}"?`, detail, action));
  await sites.import(id, profile);
  return id;
}
