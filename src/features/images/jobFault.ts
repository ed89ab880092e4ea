import type { Job } from '../../slurm/job';
import { BuildFault, describeBlame, lastWords, type Blamer } from './fault';

const SHORT_OF: Readonly<Record<string, string>> = { TIMEOUT: '--time', OUT_OF_MEMORY: '--mem' };

/** Why a build's job failed, and what to do about it. */
export function faultOf(
  { id, state }: Pick<Job, 'id' | 'state'>,
  log: string,
  blame?: Blamer,
): BuildFault {
  const stranded = strandedNote(log);
  const option = SHORT_OF[state];
  if (option !== undefined) {
    const summary = `The build in job ${id} ran out of ${option === '--time' ? 'time' : 'memory'}.`;
    const nextStep = `Start it again with more ${option}. ${stranded ?? ''}`.trim();
    return new BuildFault(summary, { nextStep }, undefined);
  }
  const place = blame?.(log);
  const summary = `The build in job ${id} failed${place ? ` at ${describeBlame(place)}` : ''}.`;
  return new BuildFault(
    summary,
    { stderr: lastWords(log), nextStep: stranded ?? adviceOn(log) },
    place,
  );
}

/** `why` tells what became of the log. */
export function faultWithNoLog(job: Pick<Job, 'id' | 'state'>, why = ''): BuildFault {
  if (job.state in SHORT_OF) return faultOf(job, '');
  const summary = `The build in job ${job.id} left no log, and may have failed to start.`;
  return new BuildFault(summary, { nextStep: why }, undefined);
}

function adviceOn(log: string): string {
  const end = log.slice(-4000);
  if (/No space left|quota exceeded/i.test(end)) return 'Make room, or choose another folder.';
  if (/the proot command are required|You must be the root user/.test(end)) {
    return "SingularityCE needs a subuid entry, which the site's support can add, or from 3.11 on a static proot on your PATH. A Dockerfile or Pull Image needs neither.";
  }
  if (/UNAUTHORIZED|DENIED:|authentication required/.test(end)) {
    return "Check the image's name. A private one needs a login: for Apptainer, add a token under the registry's name.";
  }
  if (/no such host|network is unreachable|i\/o timeout|name resolution/i.test(end)) {
    return 'The node may have no internet: choose other nodes, or use a Dockerfile on this computer.';
  }
  return "Nothing was replaced. The job's log has the rest.";
}

/** A job that is killed outright can't put back the environment that it set aside. */
function strandedNote(log: string): string | undefined {
  const last = log.match(/^INFO: The old environment .*/gm)?.at(-1) ?? '';
  const folder = /waits in (.*)\.$/.exec(last)?.[1];
  return folder && `The old environment is in ${folder}. Building again replaces or restores it.`;
}
