import { AGENTS, isAppSection, KEYWORDS, SECTIONS } from './apptainer/keywords';
import { ANNOTATIONS, KEYS, VARIABLES, type KeySpec } from './edf/keys';
import { describeOption, OPTIONS, type OptionSpec } from './sbatch/options';
import { valueTypeOf } from './sbatch/values';

type Schema = Record<string, unknown>;

const DRAFT = 'http://json-schema.org/draft-07/schema#';
const STRING = { type: 'string' };
const STRINGS = { type: 'array', items: STRING };

function properties<T>(
  entries: Iterable<readonly [string, T]>,
  toSchema: (spec: T, name: string) => Schema,
): Schema {
  return Object.fromEntries([...entries].map(([name, spec]) => [name, toSchema(spec, name)]));
}

function optionSchema(spec: OptionSpec): Schema {
  const { accepts, choices } = valueTypeOf(spec);
  const types = {
    value: ['string', 'integer'],
    'optional-value': ['string', 'integer', 'boolean'],
    nothing: 'boolean',
  };
  return {
    description: describeOption(spec),
    type: types[spec.takes],
    // A schema's pattern has no flags.
    ...(accepts instanceof RegExp && accepts.flags === '' && { pattern: accepts.source }),
    ...(spec.valueType === 'count' && { minimum: 1 }),
    ...(choices && { examples: Object.keys(choices) }),
  };
}

function sbatchSchema(): Schema {
  return {
    $schema: DRAFT,
    title: 'sbatch options',
    description: "A job's options by their long names. A site's plugins may add others.",
    type: 'object',
    properties: properties(
      OPTIONS.map((spec) => [spec.name, spec] as const),
      optionSchema,
    ),
  };
}

function keySchema({ type, description, choices, isClosed }: KeySpec): Schema {
  const shapes = {
    string: STRING,
    boolean: { type: 'boolean' },
    list: STRINGS,
    'string-or-list': { anyOf: [STRING, STRINGS] },
    table: { type: 'object' },
  };
  return {
    description,
    ...shapes[type],
    ...(choices && { [isClosed ? 'enum' : 'examples']: Object.keys(choices) }),
  };
}

/** TOML reads a dotted key as tables within tables. */
function nested(entries: readonly (readonly [string, KeySpec])[]): Schema {
  const heads = new Set(entries.map(([name]) => name.split('.')[0] ?? ''));
  const branch = (head: string): Schema => {
    const leaf = entries.find(([name]) => name === head);
    if (leaf) return keySchema(leaf[1]);
    const below = entries.filter(([name]) => name.startsWith(`${head}.`));
    return nested(below.map(([name, spec]) => [name.slice(head.length + 1), spec]));
  };
  return {
    type: 'object',
    properties: Object.fromEntries([...heads].map((head) => [head, branch(head)])),
  };
}

function edfSchema(): Schema {
  const tables: Record<string, Schema> = {
    env: { properties: properties(VARIABLES, keySchema), additionalProperties: STRING },
    annotations: nested([...ANNOTATIONS]),
  };
  return {
    $schema: DRAFT,
    title: 'Environment Definition File',
    description: 'A container for a job step, as the CSCS Container Engine reads it.',
    type: 'object',
    properties: properties(KEYS, (spec, name) => ({ ...keySchema(spec), ...tables[name] })),
  };
}

function apptainerSchema(): Schema {
  const text = (description: string): Schema => ({ description, ...STRING });
  const header = {
    type: 'object',
    required: ['Bootstrap'],
    properties: {
      ...properties(Object.entries(KEYWORDS), text),
      Bootstrap: { description: KEYWORDS.Bootstrap, enum: [...AGENTS.keys()] },
    },
    patternProperties: { '^OtherURL[1-9][0-9]*$': text(KEYWORDS.OtherURL0) },
    additionalProperties: false,
    allOf: [...AGENTS]
      .filter(([, { required }]) => required.length > 0)
      .map(([name, { required }]) => ({
        if: { properties: { Bootstrap: { const: name } } },
        then: { required },
      })),
  };
  const sections = {
    type: 'object',
    properties: properties(SECTIONS, ({ description }, name) =>
      isAppSection(name)
        ? { description, type: 'object', additionalProperties: STRING }
        : text(description),
    ),
    additionalProperties: false,
  };
  return {
    $schema: DRAFT,
    title: 'Apptainer definition',
    description:
      "A definition file's stages, as data. An app section maps each app's name to its text.",
    type: 'array',
    minItems: 1,
    items: {
      type: 'object',
      required: ['header'],
      properties: { header, sections },
      additionalProperties: false,
    },
  };
}

/** What schemas/NAME.schema.json holds. */
export const SCHEMAS = { sbatch: sbatchSchema, edf: edfSchema, apptainer: apptainerSchema };
