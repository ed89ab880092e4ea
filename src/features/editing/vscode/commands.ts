import type { Command, Commands } from '../../shared/vscode/command';
import type { Features } from './features';

export interface LanguageServices {
  readonly startLanguages: () => Promise<Features>;
}

function feature(
  name: Exclude<keyof Features, 'dispose' | 'openTemplate'>,
): Command<LanguageServices> {
  return {
    interact: async ({ startLanguages }, uri?: unknown) => (await startLanguages())[name](uri),
  };
}

export const languageCommands: Commands<LanguageServices> = {
  'hpc.newJobScript': feature('newJobScript'),
  'hpc.newEdf': feature('newEdf'),
  'hpc.newDefinitionFile': feature('newDefinitionFile'),
  'hpc.checkOnCluster': feature('checkOnCluster'),
  'hpc.chooseTargetCluster': feature('chooseTargetCluster'),
};
