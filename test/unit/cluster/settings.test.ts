import assert from 'node:assert/strict';
import fc from 'fast-check';
import { parseClusters } from '../../../src/cluster/settings';
import { examples } from '../../support/helpers';

describe('hpc.clusters', () => {
  it('defaults the host to the name, and keeps good entries beside bad ones', () => {
    const { configs, problems } = parseClusters([{ name: 'a', site: 'gwdg' }, 7, { name: 'a' }]);
    assert.deepEqual(configs, [{ name: 'a', host: 'a', site: 'gwdg' }]);
    assert.equal(problems[1]?.error.summary, 'Cluster 3 in the settings: its name is taken.');
  });

  const notAHost =
    '"host" must be an SSH alias, a host name or user@host, with no spaces or options.';
  examples(
    (entry: unknown) => parseClusters([entry]).problems[0]?.error.summary.replace(/^.*?: /, ''),
    [
      [{ name: 'a', host: 'ssh://me@uni.example@[::1]:22' }, undefined],
      [{ name: 'My cluster', transport: 'local' }, undefined],
      ['hlrn', 'it must be an object such as { "name": "hlrn" }.'],
      [{ host: 'a' }, '"name" is missing.'],
      [{ name: 1 }, '"name" must be text.'],
      [{ name: 'a', hostname: 'b' }, '"hostname" is not a known key.'],
      [{ name: 'My cluster' }, 'it needs a "host", as its name is not one.'],
      [{ name: 'a', transport: 'ssh' }, '"transport" must be "openssh", "builtin" or "local".'],
      [{ name: 'a', host: '-oProxyCommand=x' }, notAHost],
      [{ name: 'a', host: 'a\nHost *' }, notAHost],
      [{ name: 'a', host: 'me@' }, notAHost],
    ],
  );

  it('accounts for every entry of any value', () => {
    fc.assert(
      fc.property(fc.jsonValue(), (value) => {
        const { configs, problems } = parseClusters(value);
        assert.equal(configs.length + problems.length, Array.isArray(value) ? value.length : 1);
      }),
      { seed: 1 },
    );
  });
});
