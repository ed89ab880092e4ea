import { confirm } from '../../shared/vscode/messages';
import type { IncludeRequest } from '../sshInclude';

export async function askToInclude({ configFile, line }: IncludeRequest): Promise<boolean> {
  const detail = `It lets ssh and Remote-SSH find the hosts that HPC Workbench sets up. It goes at the top of ${configFile}, and nothing else there changes:\n\n${line}`;
  return (await confirm('Add one line to your SSH config?', detail, 'Add Line')) !== undefined;
}
