// The jobs that Snakemake and Nextflow submit, known by what the queue already tells of them.
import { posix } from 'node:path';
import { isInArray } from '../../slurm/arrays';
import type { Job } from '../../slurm/job';

export interface Workflow {
  /** The same for all of its jobs. */
  readonly key: string;
  readonly name: string;
  readonly folder: string;
  /** Unknown for a job that only accounting has told of, since that has no comment. */
  readonly tool?: 'Snakemake' | 'Nextflow';
}

/** Snakemake gives all jobs of a run one name: a UUID, after the user's prefix if there is one. */
const RUN_ID = /^(?:([\w-]{1,50})_)?[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/;
const RULE = /^rule_(.+?)(?:_wildcards_(.*))?$/s;

/** Nextflow submits from a task's own folder. Nothing names the run, so its work folder stands in. */
const TASK_FOLDER = /\/[\da-f]{2}\/[\da-f]{30}$/;
/** All of an nf-core pipeline's processes start with its name, often twice. */
const PROCESS = /^nf-(?:NFCORE_([A-Z\d]+)_(?:\1_)?)?(.+?)(?:_(\(.*))?$/s;

export function workflowOf({ name, comment, command, workDir }: Job): Workflow | undefined {
  const run = RUN_ID.exec(name);
  if (run && (comment === undefined || RULE.test(comment))) {
    const tool = comment === undefined ? undefined : 'Snakemake';
    return { key: name, name: run[1] ?? posix.basename(workDir), folder: workDir, tool };
  }
  const isTask = name.startsWith('nf-') || command.endsWith('.command.run');
  if (!isTask || !TASK_FOLDER.test(workDir)) return undefined;
  const folder = workDir.replace(TASK_FOLDER, '');
  const project = posix.basename(folder.replace(/\/work$/, ''));
  return { key: folder, name: project, folder, tool: 'Nextflow' };
}

/** What to call a job: by its rule or process if it has one, as in "align (sample1)". */
export function nameOf(job: Job): string {
  const tool = workflowOf(job)?.tool;
  if (tool === 'Snakemake') {
    const [, rule = '', wildcards] = RULE.exec(job.comment ?? '') ?? [];
    // An array's comment has the wildcards of its first task alone.
    return wildcards && !isInArray(job.id) ? `${rule} (${wildcards})` : rule;
  }
  const [, , process, tag] = (tool && PROCESS.exec(job.name)) ?? [];
  return process ? [process, tag].filter(Boolean).join(' ') : job.name;
}
