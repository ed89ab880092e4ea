import * as v from 'valibot';
import { HpcError } from '../base/errors';
import { describeIssue, nonEmptyText } from '../base/validation';
import { ROUTE_NAMES, type Route } from '../remote/config/entry';

export interface ClusterConfig {
  readonly name: string;
  readonly host: string;
  readonly site?: string;
  readonly transport?: 'openssh' | 'builtin' | 'local';
  /** The only route into jobs that is tried. */
  readonly route?: Route;
  /** It still answers to these, as open files, workspaces and key bindings hold on to a name. */
  readonly formerNames?: readonly string[];
}

export interface ClusterProblem {
  /** The entry's name, if it has one. */
  readonly name: string | undefined;
  readonly error: HpcError;
}

export const clusterName = v.pipe(nonEmptyText, v.regex(/^\P{Cc}*$/u, 'must be on one line'));

/** ssh would read a leading hyphen as an option, and may hand the host to a shell as %h. */
export const sshHost = v.pipe(
  nonEmptyText,
  v.regex(
    /^(?!-|.*@-)[^\s\p{Cc}'"`$;&|<>(){}]*[^\s\p{Cc}'"`$;&|<>(){}@]$/u,
    'must be an SSH alias, a host name or user@host, with no spaces or options',
  ),
);

const ROUTES_IN_WORDS = ROUTE_NAMES.map((name) => `"${name}"`)
  .join(', ')
  .replace(/(.*),/, '$1 or');

const entry = v.pipe(
  v.strictObject(
    {
      name: clusterName,
      host: v.optional(sshHost),
      site: v.optional(nonEmptyText),
      transport: v.optional(
        v.picklist(['openssh', 'builtin', 'local'], 'must be "openssh", "builtin" or "local"'),
      ),
      route: v.optional(v.picklist(ROUTE_NAMES, `must be ${ROUTES_IN_WORDS}`)),
      formerNames: v.optional(v.array(clusterName, 'must be a list of names')),
    },
    'must be an object such as { "name": "hlrn" }',
  ),
  v.check(
    ({ name, host, transport }) => transport === 'local' || v.is(sshHost, host ?? name),
    'needs a "host", as its name is not one',
  ),
);

/** Reads hpc.clusters. A malformed entry becomes a problem, and the others still work. */
export function parseClusters(setting: unknown): {
  configs: ClusterConfig[];
  problems: ClusterProblem[];
} {
  const configs: ClusterConfig[] = [];
  const problems: ClusterProblem[] = [];
  if (!Array.isArray(setting)) {
    return { configs, problems: [{ name: undefined, error: notAList() }] };
  }
  setting.forEach((value: unknown, index) => {
    const parsed = v.safeParse(entry, value);
    const report = (fault: string): void => {
      const name = v.is(v.object({ name: v.string() }), value) ? value.name : undefined;
      problems.push({ name, error: badSetting(`Cluster ${index + 1} in the settings: ${fault}.`) });
    };
    if (!parsed.success) report(describeIssue(parsed.issues[0]));
    else if (configs.some(({ name }) => name === parsed.output.name)) report('its name is taken');
    else configs.push({ ...parsed.output, host: parsed.output.host ?? parsed.output.name });
  });
  return { configs, problems };
}

export function renamed(config: ClusterConfig, name: string): ClusterConfig {
  const formerNames = namesOf(config).filter((old) => old !== name);
  return { ...config, name, formerNames };
}

export function namesOf({ name, formerNames = [] }: ClusterConfig): string[] {
  return [name, ...formerNames];
}

export function notAList(): HpcError {
  return badSetting('hpc.clusters must be a list such as [{ "name": "hlrn" }].');
}

export function badSetting(summary: string, setting = 'hpc.clusters'): HpcError {
  return new HpcError('bad-setting', summary, {
    nextStep: 'Correct it in your user settings.',
    setting,
  });
}
