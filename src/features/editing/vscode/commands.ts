import type { Command, Commands } from '../../shared/vscode/command';
import type { Features } from './features';

function feature(name: Exclude<keyof Features, 'dispose' | 'openTemplate'>): Command {
  return {
    interact: async ({ startLanguages }, uri?: unknown) => (await startLanguages())[name](uri),
  };
}

export const languageCommands: Commands = {
  'hpc.newJobScript': feature('newJobScript'),
  'hpc.newEdf': feature('newEdf'),
  'hpc.checkOnCluster': feature('checkOnCluster'),
  'hpc.chooseTargetCluster': feature('chooseTargetCluster'),
};
