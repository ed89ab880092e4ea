import type { JobEntry } from '../../src/remote/config/entry';

/** An attached job, as a Windows laptop records it. */
export const JOB_ENTRY: JobEntry = {
  kind: 'job',
  alias: 'hlrn-n1',
  host: 'hlrn',
  jobId: '7',
  node: 'n1',
  address: 'n1',
  port: 2222,
  user: 'me',
  hostKey: '',
  ssh: 'C:\\Program Files\\OpenSSH\\ssh.exe',
  createdAt: 0,
  route: 'forward',
};
