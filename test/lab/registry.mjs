// Usage: registry.mjs FOLDER
// Serves the one image in FOLDER, a `docker save` layout, under any name and the tag 1.0.
// Names that start with "private" take the login ada:secret. Prints its port.
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';

const folder = process.argv[2];
const [manifest] = JSON.parse(readFileSync(`${folder}/index.json`, 'utf8')).manifests;

const server = createServer(({ url, headers }, response) => {
  const refuse = (status, code) =>
    response
      .writeHead(status, { 'WWW-Authenticate': 'Basic realm="lab"' })
      .end(JSON.stringify({ errors: [{ code }] }));
  const isKnown = headers.authorization === `Basic ${btoa('ada:secret')}`;
  if (url === '/v2/' || (url.startsWith('/v2/private') && !isKnown)) {
    return refuse(401, 'UNAUTHORIZED');
  }
  const digest = url.endsWith('/manifests/1.0') ? manifest.digest : url.split('/').at(-1);
  const file = `${folder}/blobs/${digest.replace(':', '/')}`;
  if (!existsSync(file)) return refuse(404, 'MANIFEST_UNKNOWN');
  const body = readFileSync(file);
  const type = url.includes('/manifests/') ? manifest.mediaType : 'application/octet-stream';
  const about = { 'Content-Type': type, 'Content-Length': body.length };
  return response.writeHead(200, { ...about, 'Docker-Content-Digest': digest }).end(body);
});
server.listen(0, '10.77.1.1', () => console.log(server.address().port));
