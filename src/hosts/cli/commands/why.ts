import { oneLine } from '../../../base/text';
import { describeJob } from '../../../features/jobs/describe';
import { reportOn } from '../../../features/jobs/operations';
import { nameOf } from '../../../features/jobs/workflows';
import { describeNotice } from '../../../features/runs/notices';
import { findCulprit } from '../../headless/culprit';
import { jobId, type Subcommand } from '../command';
import { paint } from '../output';

export const command: Subcommand<unknown, [string]> = {
  summary: 'Say why a job failed, or why it waits',
  examples: ['why 1234', 'why 1234_7 --json'],
  declare: (it) =>
    it.argument(
      '<id>',
      'a job or a task. An array shows a failed task, and a blocked run the stage that failed.',
      jobId,
    ),

  async run(session, _, id) {
    const { workbench } = session;
    const cluster = await session.connect({ jobIds: [id] });
    await cluster.jobs.refresh();
    const { id: shown, note } = await findCulprit(workbench, cluster, id);
    if (note) session.say(note);
    const { job, diagnosis, notices = [], usage } = await reportOn(workbench, cluster, shown);
    const fixes = diagnosis?.fixes.map(({ title }) => title) ?? [];
    const data = {
      job,
      diagnosis: diagnosis ? { ...diagnosis, fixes } : null,
      notices,
      usage: usage ?? null,
    };
    session.print(data, () => [
      oneLine(`Job ${job.id} (${nameOf(job)}): ${describeJob(job)}`),
      ...notices.flatMap((notice) => ['', oneLine(describeNotice(notice))]),
      ...(diagnosis
        ? [
            '',
            paint(process.stdout, 'bold', oneLine(diagnosis.title)),
            ...diagnosis.evidence.map((line) => `  ${oneLine(line)}`),
            '',
            oneLine(diagnosis.advice),
            ...fixes.map((title) => `  - ${oneLine(title)}`),
          ]
        : []),
    ]);
    return undefined;
  },
};
