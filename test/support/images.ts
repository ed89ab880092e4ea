import { asRoot } from './lab';

const FOLDER = '/home/images';

/** Makes a root folder that has a shell and little else, for all of the lab's hosts. */
const FILL = `mkdir -p "$root"/{bin,etc}; cp /bin/busybox "$root/bin"; echo busybox >"$root/etc/image-name"
  for name in $(busybox --list); do [[ -e $root/bin/$name ]] || ln -s busybox "$root/bin/$name"; done`;

/** An unpacked image on the cluster, with no bash and no sshd. */
export async function busyboxFolder(): Promise<string> {
  const root = `${FOLDER}/busybox`;
  await asRoot('login', `root=$1; [[ ! -d $root ]] || exit 0; ${FILL}`, root);
  return root;
}

/** The same as a .sif, which is built once for each lab. It sets IN_IMAGE. */
export async function busyboxImage(): Promise<string> {
  const image = `${FOLDER}/busybox.sif`;
  const definition = `Bootstrap: scratch
%setup
  cp -a ${await busyboxFolder()}/. "$APPTAINER_ROOTFS"
%environment
  export IN_IMAGE=yes
`;
  await asRoot(
    'login',
    '[[ ! -f $1 ]] || exit 0; echo "$2" >/tmp/busybox.def; /usr/local/bin/apptainer -s build "$1" /tmp/busybox.def',
    image,
    definition,
  );
  return image;
}
