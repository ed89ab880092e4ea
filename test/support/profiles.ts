import { parseProfile } from '../../src/sites/parse';
import type { Laptop } from './laptop';

/** Makes the laptop's cluster one of a site named Lab, whose profile has these lines. */
export async function useProfile(laptop: Laptop, yaml: string): Promise<void> {
  await laptop.workbench.sites.import('lab', parseProfile(`name: Lab\n${yaml}`, 'lab'));
  laptop.use({ site: 'lab' });
}
