import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { toJsonSchema } from '@valibot/to-json-schema';
import Ajv from 'ajv';
import { parse } from 'smol-toml';
import { hpcTomlSchema } from '../../../../src/languages/hpcToml/schema';
import { EXAMPLE, run } from '../../../support/hpcToml';

describe("hpc.toml's JSON schema", () => {
  const file = 'schemas/hpc-toml.schema.json';
  // JSON has no bigint, and a schema's pattern has no flags.
  const schema = {
    title: 'hpc.toml',
    ...toJsonSchema(hpcTomlSchema, {
      errorMode: 'ignore',
      overrideSchema: ({ valibotSchema }) =>
        valibotSchema.type === 'bigint' ? { type: 'integer' } : undefined,
      overrideAction({ valibotAction, jsonSchema }) {
        const { type, requirement } = valibotAction as { type: string; requirement?: unknown };
        const bound = { min_value: 'minimum', max_value: 'maximum' }[type];
        return bound ? { ...jsonSchema, [bound]: Number(requirement) } : undefined;
      },
    }),
  };

  it('is published (HPC_UPDATE=1 rewrites it)', () => {
    if (process.env.HPC_UPDATE) writeFileSync(file, JSON.stringify(schema, undefined, 2));
    assert.deepEqual(JSON.parse(readFileSync(file, 'utf8')), schema);
  });

  it('agrees with the checks on keys and types', () => {
    const accepts = new Ajv({ strictTypes: false }).compile(schema);
    assert.ok(accepts(JSON.parse(JSON.stringify(parse(EXAMPLE)))));
    for (const rest of [
      'sbach = []',
      'continue = 101',
      'continue = 1.5',
      'mail = "me"',
      'sweep = []',
    ])
      assert.equal(accepts(JSON.parse(JSON.stringify(parse(run(rest))))), false, rest);
  });
});
