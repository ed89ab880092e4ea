import * as fs from 'node:fs';
import * as path from 'node:path';
import { HpcError } from '../base/errors';
import { writeAtomically } from '../base/files';
import { slug } from '../base/text';
import { parseProfile } from './parse';
import type { SiteProfile } from './profile';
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
      ...files.flatMap((file) => /^([a-z0-9-]+)\.yaml$/.exec(file)?.[1] ?? []),
      ...BUILT_IN.keys(),
    ];
  }

  get(id = 'generic'): SiteProfile {
    const profile = this.parsed.get(id) ?? parseProfile(this.textOf(id), `${id}.yaml`);
    this.parsed.set(id, profile);
    return profile;
  }

  /** The id that a file gets when imported. It never stands in for a built-in profile. */
  idFor(fileName: string): string {
    const id = slug(fileName.replace(/(\.site)?\.ya?ml$/i, ''), 'site');
    return BUILT_IN.has(id) ? `${id}-imported` : id;
  }

  /** Keeps a copy, so that what the user agreed to can't change behind their back. */
  async import(id: string, text: string): Promise<void> {
    const profile = parseProfile(text, `${id}.yaml`);
    await writeAtomically(this.fileOf(id), text);
    this.parsed.set(id, profile);
  }

  private textOf(id: string): string {
    const builtIn = BUILT_IN.get(id);
    if (builtIn !== undefined) return builtIn;
    if (this.ids().includes(id)) return fs.readFileSync(this.fileOf(id), 'utf8');
    throw new HpcError('bad-setting', `There is no site profile named ${JSON.stringify(id)}.`, {
      nextStep: `Import it, or use one of: ${this.ids().join(', ')}.`,
    });
  }

  private fileOf(id: string): string {
    return path.join(this.folder ?? '', `${id}.yaml`);
  }
}
