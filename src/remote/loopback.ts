import { lookup } from 'node:dns/promises';

export const LOOPBACK = '127.0.0.1';

export function resolvesNamesUnderLocalhost(): Promise<boolean> {
  return lookup('app.localhost', { family: 4 }).then(
    ({ address }) => address === LOOPBACK,
    () => false,
  );
}
