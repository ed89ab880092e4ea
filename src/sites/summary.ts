import type { SiteHost, SiteProfile } from './profile';

/** All that a profile could make the laptop contact or run, for the user to agree to. */
export function summariseReach(site: SiteProfile): string {
  const { hosts, jumpHosts, login, containers, quota, builds } = site;
  const list = (of: readonly SiteHost[]): string =>
    of
      .map(({ name, hostName, port }) => `${hostName}${port ? `:${port}` : ''} as "${name}"`)
      .join(', ');
  const facts = {
    'Login hosts': list(hosts) || 'none',
    'Jump hosts': list(jumpHosts),
    'Key to offer them': login.identityFile,
    'Page for your public key': login.keyPortal,
    'Command on this computer, when you renew': login.renewCommand ?? 'none',
    'Command on the cluster': containers.module && `module load ${containers.module}`,
    'Command on the cluster, at each login': quota.command,
    'Modules for environments': [...builds.pythonModules, ...builds.condaModules].join(', '),
  };
  return Object.entries(facts)
    .flatMap(([label, value]) => (value ? `${label}: ${value}` : []))
    .join('\n');
}
