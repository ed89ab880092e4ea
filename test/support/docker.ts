// Stand-ins for Docker and a registry, which the lab can't install or reach.
import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { exec, holderOf } from './lab';

/** Writes `folder`.tar as Docker 25 and later save an image: busybox, with FROM_DOCKER set. */
export async function saveDockerImage(folder: string): Promise<string> {
  const root = `${folder}-root`;
  fs.mkdirSync(`${root}/bin`, { recursive: true });
  fs.mkdirSync(`${folder}/blobs/sha256`, { recursive: true });
  fs.copyFileSync('/bin/busybox', `${root}/bin/busybox`);
  fs.symlinkSync('busybox', `${root}/bin/sh`);
  await exec(['tar', '-cf', `${root}.tar`, '-C', root, 'bin']);

  const blob = (type: string, content: object) => {
    const bytes = Buffer.isBuffer(content) ? content : Buffer.from(JSON.stringify(content));
    const hash = createHash('sha256').update(bytes).digest('hex');
    fs.writeFileSync(`${folder}/blobs/sha256/${hash}`, bytes);
    const mediaType = `application/vnd.oci.image.${type}`;
    return { mediaType, digest: `sha256:${hash}`, size: bytes.length };
  };
  const layer = blob('layer.v1.tar', fs.readFileSync(`${root}.tar`));
  const config = blob('config.v1+json', {
    architecture: process.arch === 'x64' ? 'amd64' : process.arch,
    os: 'linux',
    config: { Env: ['PATH=/bin', 'FROM_DOCKER=yes'], Cmd: ['sh'] },
    rootfs: { type: 'layers', diff_ids: [layer.digest] },
  });
  const mediaType = 'application/vnd.oci.image.manifest.v1+json';
  const manifest = blob('manifest.v1+json', {
    schemaVersion: 2,
    mediaType,
    config,
    layers: [layer],
  });
  const fileOf = ({ digest }: typeof layer): string => `blobs/${digest.replace(':', '/')}`;
  const indexes = {
    'oci-layout': { imageLayoutVersion: '1.0.0' },
    'index.json': { schemaVersion: 2, manifests: [manifest] },
    'manifest.json': [{ Config: fileOf(config), RepoTags: ['lab:1.0'], Layers: [fileOf(layer)] }],
  };
  for (const [name, json] of Object.entries(indexes)) {
    fs.writeFileSync(`${folder}/${name}`, JSON.stringify(json));
  }
  await exec(['tar', '-cf', `${folder}.tar`, '-C', folder, 'blobs', ...Object.keys(indexes)]);
  return `${folder}.tar`;
}

/** Serves a folder that `saveDockerImage` filled, on the network of the lab's nodes. */
export async function serveRegistry(folder: string): Promise<{ host: string; stop(): void }> {
  const argv = [
    '--target',
    holderOf('login'),
    '--net',
    process.execPath,
    'test/lab/registry.mjs',
    folder,
  ];
  const server = spawn('nsenter', argv, { stdio: ['ignore', 'pipe', 'inherit'] });
  const [port] = await once(server.stdout, 'data');
  return { host: `10.77.1.1:${Number(port)}`, stop: () => void server.kill() };
}

/**
 * Puts a `docker` first on the laptop's PATH, and returns what undoes that. It notes its calls
 * and the context's files in `folder`/calls, fails at `RUN false`, and saves `archive`.
 */
export function standInForDocker(folder: string, archive: string): () => void {
  const body = `#!/bin/bash
echo "$*" >>'${folder}/calls'
case $1 in
build)
  (cd "$5" && find . -type f | sort) >>'${folder}/calls'
  line=$(grep -n 'RUN false' "\${4#--file=}") || exit 0
  printf 'Dockerfile:%s\\nERROR: failed to solve: exit code: 1\\n' "\${line%%:*}" >&2
  exit 1 ;;
save) cp '${archive}' "$3" ;;
esac
`;
  fs.writeFileSync(`${folder}/docker`, body, { mode: 0o755 });
  const before = process.env;
  // Should a real client be found all the same, it must not reach the machine's engine.
  const nowhere = `unix://${folder}/none.sock`;
  const PATH = `${folder}:${before.PATH}`;
  process.env = { ...before, PATH, DOCKER_HOST: nowhere, CONTAINER_HOST: nowhere };
  // The editor takes its PATH from a login shell.
  const profile = `${before.HPC_LAB}/laptop home/.bash_profile`;
  fs.writeFileSync(profile, `PATH='${folder}':$PATH\n`);
  return () => {
    process.env = before;
    fs.rmSync(profile);
  };
}
