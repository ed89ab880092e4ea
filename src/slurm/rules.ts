// What the controller holds a job to, beyond what its nodes have.
import * as v from 'valibot';
import type { RemoteCommand } from '../remote/command';
import { accountingTable, loginRequest, present, slurmOutput } from './query';

const names = v.array(v.string());
const limit = v.optional(v.number());

export const settingsSchema = v.object({
  maxArraySize: limit,
  maxArrayTasks: limit,
  gresNames: v.optional(names),
  /** EnforcePartLimits. With ALL, a job has to be within the limits of each partition that it names. */
  enforcedLimits: v.optional(v.string()),
  /** Such as 22.05. */
  version: limit,
  defaultMegabytesPerCpu: limit,
});

/** An empty list of the allowed means all. */
export const partitionRulesSchema = v.object({
  name: v.string(),
  isClosed: v.boolean(),
  minNodes: limit,
  maxCpusPerNode: limit,
  maxMegabytesPerNode: limit,
  defaultMegabytesPerCpu: limit,
  allowedAccounts: names,
  deniedAccounts: names,
  allowedQos: names,
  deniedQos: names,
  /** The QOS whose limits hold for every job in it. */
  ownQos: v.optional(v.string()),
});

export const licenseSchema = v.object({ name: v.string(), total: v.number() });

export type Settings = v.InferOutput<typeof settingsSchema>;
export type PartitionRules = v.InferOutput<typeof partitionRulesSchema>;
export type License = v.InferOutput<typeof licenseSchema>;

type Fields = (key: string) => string | undefined;

function show<T>(subject: string, read: (text: string) => T): RemoteCommand<T> {
  const argv = ['scontrol', '--all', '--oneliner', 'show', subject];
  return {
    ...loginRequest(argv, `scontrol show ${subject}`),
    parse: (output) => read(slurmOutput(output, 'scontrol failed.')),
  };
}

function fieldsIn(text: string): Fields {
  return (key) => present(new RegExp(`(?:^|[\\s,=])${key}(?: += |=)(\\S*)`).exec(text)?.[1] ?? '');
}

function showEach<T>(
  subject: string,
  key: string,
  read: (name: string, field: Fields) => T,
): RemoteCommand<T[]> {
  return show(subject, (text) =>
    text.split('\n').flatMap((line) => {
      const name = fieldsIn(line)(key);
      return name === undefined ? [] : [read(name, fieldsIn(line))];
    }),
  );
}

/** Undefined for UNLIMITED, and for the 0 that means the same. */
function limitIn(text = ''): number | undefined {
  return parseInt(text, 10) || undefined;
}

/** Zero where a job's memory may follow from its nodes or its GPUs instead. */
function defaultPerCpu(field: Fields): number | undefined {
  const isOther = limitIn(field('DefMemPerNode')) ?? limitIn(field('DefMemPerGPU'));
  return isOther ? 0 : limitIn(field('DefMemPerCPU'));
}

export function settings(): RemoteCommand<Settings> {
  return show('config', (text) => {
    const field = fieldsIn(text);
    const size = field('MaxArraySize');
    return {
      maxArraySize: size === undefined ? undefined : Number(size),
      maxArrayTasks: limitIn(field('max_array_tasks')),
      enforcedLimits: field('EnforcePartLimits'),
      version: parseFloat(field('SLURM_VERSION') ?? '') || undefined,
      gresNames: /^GresTypes/m.test(text) ? (field('GresTypes')?.split(',') ?? []) : undefined,
      defaultMegabytesPerCpu: defaultPerCpu(field),
    };
  });
}

export function partitionRules(): RemoteCommand<PartitionRules[]> {
  return showEach('partition', 'PartitionName', (name, field) => {
    const list = (key: string): string[] =>
      field(key) === 'ALL' ? [] : (field(key)?.toLowerCase().split(',') ?? []);
    return {
      name,
      isClosed: /^(DRAIN|INACTIVE)$/.test(field('State') ?? ''),
      minNodes: limitIn(field('MinNodes')),
      maxCpusPerNode: limitIn(field('MaxCPUsPerNode')),
      maxMegabytesPerNode: limitIn(field('MaxMemPerNode')),
      defaultMegabytesPerCpu: defaultPerCpu(field),
      allowedAccounts: list('AllowAccounts'),
      deniedAccounts: list('DenyAccounts'),
      allowedQos: list('AllowQos'),
      deniedQos: list('DenyQos'),
      ownQos: field('QoS'),
    };
  });
}

/** A site that hides reservations still shows those that the user may use. */
export function reservationNames(): RemoteCommand<string[]> {
  return showEach('reservation', 'ReservationName', (name) => name);
}

export function licenses(): RemoteCommand<License[]> {
  return showEach('licenses', 'LicenseName', (name, field) => ({
    name,
    total: Number(field('Total')) || 0,
  }));
}

export function defaultAccount(user: string): RemoteCommand<string | undefined> {
  return accountingTable(
    ['sacctmgr', 'show', 'user', `name=${user}`, 'format=User,DefaultAccount'],
    ([row]) => present(row?.[1] ?? ''),
  );
}
