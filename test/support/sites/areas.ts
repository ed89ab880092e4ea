import { NODES } from '../guides';
import { asRoot } from '../lab';

/**
 * Gives the login host and the nodes a folder of a user's at a site's own path, such as
 * /scratch/usr/NAME. Only /home is shared between them, so that is where it really is.
 */
export async function mountArea(
  folder: string,
  user: string,
  source = `/home/.areas${folder}`,
): Promise<void> {
  await asRoot('login', '[[ -d $1 ]] || install -d -o "$2" "$1"', source, user);
  const mount = 'mkdir -p "$2"; mount --bind "$1" "$2"';
  await Promise.all(['login', ...NODES].map((host) => asRoot(host, mount, source, folder)));
}
