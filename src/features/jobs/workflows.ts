// The jobs that Snakemake and Nextflow submit, known by what the queue already tells of them.
import { posix } from 'node:path';
import { isInArray } from '../../slurm/arrays';
import type { Job } from '../../slurm/job';

export interface Workflow {
  /** The same for all of its jobs. */
  readonly key: string;
  readonly name: string;
  readonly folder: string;
  /** Unknown for a job that has a run's id for its name, and nothing that tells its rule. */
  readonly tool?: 'Snakemake' | 'Nextflow';
}

/** Snakemake's Slurm executor gives a run's jobs one name: a UUID, after the user's prefix if any. */
const RUN_ID = /^(?:([\w-]{1,50})_)?[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/;
const RULE = /^rule_(.+?)(?:_wildcards_(.*))?$/s;
/** A group of rules is named as a rule is. Snakemake 7.32 sets this path, and no comment. */
const RULE_LOG = /(?:^|\/)\.snakemake\/slurm_logs\/(?:rule|group)_([^/]+)\/(?:(.+)\/)?[^/]+$/s;
/** With `--cluster`, and with `--slurm` in Snakemake 7.21. Only its folder tells such a job's run. */
const SNAKEJOB = /^snakejob(?:\.(.+)\.[\da-f-]+\.sh|_(.+)_[\da-f-]+)$/s;

/** Nextflow submits from a task's own folder. Nothing names the run, so its work folder stands in. */
const TASK_FOLDER = /\/[\da-f]{2}\/[\da-f]{30}$/;
/** All of an nf-core pipeline's processes start with its name, often twice. */
const PROCESS = /^nf-(?:NFCORE_([A-Z\d]+)_(?:\1_)?)?(.+?)(?:_(\(.*))?$/s;

export function workflowOf(job: Job): Workflow | undefined {
  const { name, comment, command, workDir } = job;
  const run = RUN_ID.exec(name);
  const tool = ruleOf(job) && 'Snakemake';
  if (tool || (run && comment === undefined)) {
    const key = run ? name : workDir;
    return { key, name: run?.[1] ?? posix.basename(workDir), folder: workDir, tool };
  }
  const isTask = name.startsWith('nf-') || command.endsWith('.command.run');
  if (!isTask || !TASK_FOLDER.test(workDir)) return undefined;
  const folder = workDir.replace(TASK_FOLDER, '');
  const project = posix.basename(folder.replace(/\/work$/, ''));
  return { key: folder, name: project, folder, tool: 'Nextflow' };
}

/** What to call a job: by its rule or process if it has one, as in "align (sample1)". */
export function nameOf(job: Job): string {
  const { rule, wildcards } = ruleOf(job) ?? {};
  // An array's comment has the wildcards of its first task alone.
  if (rule) return wildcards && !isInArray(job.id) ? `${rule} (${wildcards})` : rule;
  const [, , process, tag] = (workflowOf(job)?.tool && PROCESS.exec(job.name)) ?? [];
  return process ? [process, tag].filter(Boolean).join(' ') : job.name;
}

function ruleOf({
  name,
  comment,
  logPattern,
}: Job): { rule: string; wildcards?: string } | undefined {
  if (!RUN_ID.test(name)) {
    const [, dotted, rule = dotted] = SNAKEJOB.exec(name) ?? [];
    return rule ? { rule } : undefined;
  }
  const [, rule, wildcards] = RULE.exec(comment ?? '') ?? RULE_LOG.exec(logPattern ?? '') ?? [];
  return rule ? { rule, wildcards } : undefined;
}

/** Whether only its sbatch line can tell its rule. Few sites keep comments in accounting. */
export function lacksRule(job: Job): boolean {
  return RUN_ID.test(job.name) && job.isLogAssumed === true && !ruleOf(job);
}

/** Accounting joins the line's words with spaces, but Snakemake's options have a fixed order. */
export function withRuleFrom(line: string, job: Job): Job {
  const [, logPattern, comment] =
    / (?:--output|-o) (.+?) --export=ALL(?: --comment (rule_.+?)(?= --?[a-zA-Z]))?/s.exec(line) ??
    [];
  const named = { ...job, comment, logPattern: logPattern ?? null };
  return ruleOf(named) ? named : job;
}
