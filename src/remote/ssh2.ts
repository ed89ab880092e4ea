import type ssh2 from 'ssh2';

export type Ssh2 = typeof ssh2;

/** It takes a while to load, and most users never need it. */
export async function loadSsh2(): Promise<Ssh2> {
  return (await import('ssh2')).default;
}
