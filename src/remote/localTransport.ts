import { homedir } from 'node:os';
import { HpcError, messageOf } from '../base/errors';
import { openProcess } from './processChannel';
import type { Transport } from './transport';

/** For an editor that itself runs on the login node. */
export const localTransport: Transport = {
  name: 'local',
  canJoin: true,
  async open(commandLine, { signal }) {
    try {
      return await openProcess('/bin/sh', ['-c', commandLine], { cwd: homedir(), signal });
    } catch (error) {
      throw noShell(messageOf(error));
    }
  },
  explain: noShell,
};

function noShell(stderr: string): HpcError {
  return new HpcError('bad-setting', "Can't start bash on this computer.", {
    stderr,
    nextStep: 'Use "transport": "local" only where the editor runs on the login node.',
  });
}
