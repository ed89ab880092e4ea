import type { SiteHost, SiteProfile } from './profile';

/** All that a profile could make the laptop contact or run, for the user to agree to. */
export function summariseReach({ hosts, jumpHosts, login, containers }: SiteProfile): string {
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
  };
  return Object.entries(facts)
    .flatMap(([label, value]) => (value ? `${label}: ${value}` : []))
    .join('\n');
}
