import * as fs from 'node:fs';
import * as path from 'node:path';
import * as v from 'valibot';
import { HpcError, messageOf } from '../base/errors';
import { writeAtomically } from '../base/files';
import { slug } from '../base/text';
import { profileSchema, type SiteProfile } from './profile';
import alliance from './profiles/alliance.yaml';
import cscs from './profiles/cscs.yaml';
import dei from './profiles/dei.yaml';
import generic from './profiles/generic.yaml';
import gwdg from './profiles/gwdg.yaml';
import norlab from './profiles/norlab.yaml';

const BUILT_IN = new Map(Object.entries({ alliance, cscs, dei, gwdg, norlab, generic }));

/** The built-in profiles, and those that the user imported into `folder`. */
export class Sites {
  private readonly parsed = new Map<string, SiteProfile>();

  constructor(private readonly folder?: string) {}

  ids(): string[] {
    const files = this.folder && fs.existsSync(this.folder) ? fs.readdirSync(this.folder) : [];
    return [
      ...files.flatMap((file) => /^([a-z0-9-]+)\.json$/.exec(file)?.[1] ?? []),
      ...BUILT_IN.keys(),
    ];
  }

  get(id = 'generic'): SiteProfile {
    const profile = this.parsed.get(id) ?? this.load(id);
    this.parsed.set(id, profile);
    return profile;
  }

  /** The id that a file gets when imported. It never stands in for a built-in profile. */
  idFor(fileName: string): string {
    const id = slug(fileName.replace(/(\.site)?\.ya?ml$/i, ''), 'site');
    return BUILT_IN.has(id) ? `${id}-imported` : id;
  }

  /** Keeps a copy, so that what the user agreed to can't change behind their back. */
  async import(id: string, profile: SiteProfile): Promise<void> {
    await writeAtomically(this.fileOf(id), JSON.stringify(profile, undefined, 2));
    this.parsed.set(id, profile);
  }

  private load(id: string): SiteProfile {
    if (BUILT_IN.has(id)) return v.parse(profileSchema, BUILT_IN.get(id));
    if (this.ids().includes(id)) {
      try {
        return v.parse(profileSchema, JSON.parse(fs.readFileSync(this.fileOf(id), 'utf8')));
      } catch (cause) {
        throw new HpcError('bad-setting', `Can't read the site profile ${this.fileOf(id)}.`, {
          stderr: messageOf(cause),
          nextStep: 'Import it again, or delete that file.',
          cause,
        });
      }
    }
    throw new HpcError('bad-setting', `There is no site profile named ${JSON.stringify(id)}.`, {
      nextStep: `Import it, or use one of: ${this.ids().join(', ')}.`,
    });
  }

  private fileOf(id: string): string {
    return path.join(this.folder ?? '', `${id}.json`);
  }
}
