import type { IncludeRequest } from '../workflows/setUp/sshInclude';
import { confirm } from './messages';

export async function askToInclude({ configFile, line }: IncludeRequest): Promise<boolean> {
  const detail = `It lets ssh and Remote-SSH find the hosts that HPC Workbench sets up. It goes at the top of ${configFile}, and nothing else there changes:\n\n${line}`;
  return (await confirm('Add one line to your SSH config?', detail, 'Add Line')) !== undefined;
}
