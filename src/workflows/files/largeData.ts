import type { SiteProfile } from '../../sites/profile';

const LARGE_BYTES = 50 * 1024 ** 3;

/** Where so much data had better go. Undefined if the login node will do. */
export function adviceForLarge(
  { transfer: { host, globus }, docs }: SiteProfile,
  bytes: number,
): { text: string; link: string | undefined } | undefined {
  if (bytes < LARGE_BYTES) return undefined;
  const ways = [
    host !== undefined && `Use rsync or scp with the site's transfer host, ${host}.`,
    globus !== undefined && 'The site offers Globus, which goes on while your laptop sleeps.',
  ].filter(Boolean);
  const advice = ways.join(' ') || 'Ask your site whether it has a transfer host or Globus.';
  return { text: `Everyone shares its link. ${advice}`, link: globus ?? docs };
}
