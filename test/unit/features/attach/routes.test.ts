import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { Clusters } from '../../../../src/cluster/clusters';
import { listenAddress, ROUTES } from '../../../../src/features/attach/routes';

describe('the table of routes', () => {
  const names = Object.keys(ROUTES);
  const read = (file: string) => readFileSync(file, 'utf8');

  it('is what the setting offers and describes', () => {
    const { properties } = JSON.parse(read('package.json')).contributes.configuration;
    const { route } = properties['hpc.clusters'].items.properties;
    assert.deepEqual([route.enum, route.enumDescriptions.length], [names, names.length]);
  });

  it('is what a site profile may list, and what the manual explains', () => {
    const { attach } = JSON.parse(read('schemas/site-profile.schema.json')).properties;
    assert.deepEqual(attach.properties.routes.items.enum, names);
    const section = /## Routes\n[^#]*(#\w[^#]*)*/.exec(read('docs/attach.md'))![0];
    assert.deepEqual(section.match(/(?<=^\| `)[\w-]+/gm), names);
  });

  it('is named when the setting has another', () => {
    const clusters = new Clusters(assert.fail as never, assert.fail as never);
    clusters.configure([{ name: 'hlrn', route: 'pigeon' }]);
    const { message } = clusters.problems[0]!.error;
    assert.match(message, /must be "forward", .*" or "/);
    for (const name of names) assert.ok(message.includes(`"${name}"`), message);
  });

  it("opens the job's sshd no wider than the allowed routes need", () => {
    assert.equal(listenAddress(['relay', 'forward']), '0.0.0.0');
    assert.equal(listenAddress(['node-sshd', 'relay']), '127.0.0.1');
    assert.equal(listenAddress(['node-sshd']), '');
  });
});
