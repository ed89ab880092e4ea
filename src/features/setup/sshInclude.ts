import { HpcError } from '../../base/errors';
import { addInclude, includeLine } from '../../remote/config/include';
import { userConfigFile } from '../../remote/sshProgram';
import type { Context } from '../shared/context';
import type { Dialogs } from '../shared/dialogs';

export interface IncludeRequest {
  readonly configFile: string;
  readonly line: string;
}

export type Consent = (request: IncludeRequest) => Promise<boolean>;

export function askToInclude({ confirm }: Pick<Dialogs, 'confirm'>): Consent {
  return async ({ configFile, line }) => {
    const detail = `It lets ssh and Remote-SSH find the hosts that HPC Workbench sets up. It goes at the top of ${configFile}, and nothing else there changes:\n\n${line}`;
    return (await confirm('Add one line to your SSH config?', detail, 'Add Line')) !== undefined;
  };
}

/** Sees to it that ssh reads our config file. Without `ask`, only the setting can allow an edit. */
export async function ensureIncluded(
  context: Pick<Context, 'settings' | 'sshConfig'>,
  ask?: Consent,
): Promise<void> {
  const { sshConfig, settings } = context;
  if (await sshConfig.isIncluded()) return;
  const request = includeRequest(context);
  const policy = settings.manageConfig();
  if (policy === 'always' || (policy === 'ask' && (await ask?.(request)))) {
    await sshConfig.locked(() => addInclude(settings.ssh(), sshConfig.file));
    if (await sshConfig.isIncluded()) return;
  }
  throw new HpcError(
    'ssh-config',
    `${request.configFile} doesn't include the SSH config of HPC Workbench.`,
    {
      nextStep: `Let HPC Workbench manage it in the settings, or make this its first line: ${request.line}`,
      setting: 'hpc.ssh.manageConfig',
    },
  );
}

export function includeRequest({
  sshConfig,
  settings,
}: Pick<Context, 'settings' | 'sshConfig'>): IncludeRequest {
  return { configFile: userConfigFile(settings.ssh()), line: includeLine(sshConfig.file) };
}
