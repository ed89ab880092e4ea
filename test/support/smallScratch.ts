import { asRoot } from './lab';

export const SCRATCH = '/scratch/researcher';

/** Gives each test of the enclosing suite a file system of its own, which is small enough to fill. */
export function smallScratch(size = '8m'): void {
  beforeEach(() => mountScratch(size));
  afterEach(unmountScratch);
}

export async function mountScratch(size: string): Promise<void> {
  const options = `size=${size},strictatime,uid=$(id -u researcher),gid=$(id -g researcher)`;
  await asRoot('login', `mkdir -p ${SCRATCH}; mount -t tmpfs -o ${options} scratch ${SCRATCH}`);
}

export async function unmountScratch(): Promise<void> {
  await asRoot('login', `umount --lazy ${SCRATCH}; rmdir ${SCRATCH}`);
}
