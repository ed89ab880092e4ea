import type { Snapshot } from '../../../cluster/cluster';
import { quoteForShell } from '../../../remote/quote';
import { describeJob } from '../../jobs/describe';
import { joinLines, type Row, type ViewContent } from '../../shared/row';
import { jobsOfPreset } from '../ourJobs';
import type { Preset } from '../presets';
import { describePreset } from '../presets';

/** Puts each cluster's presets on top of its other rows in the Clusters view. */
export function withPresets(
  content: ViewContent,
  snapshots: readonly Snapshot[],
  presets: readonly Preset[],
): ViewContent {
  const rows = content.rows.map((row) => {
    const snapshot = snapshots.find(({ config }) => config.name === row.cluster);
    if (!snapshot) return row;
    const own = presets.filter(({ cluster }) => cluster === row.cluster);
    return {
      ...row,
      children: [...own.map((preset) => presetRow(snapshot, preset)), ...(row.children ?? [])],
    };
  });
  return { ...content, rows };
}

function presetRow({ jobs }: Snapshot, preset: Preset): Row {
  const { cluster, name } = preset;
  const [job] = jobsOfPreset(jobs.last?.value ?? [], { preset: name });
  return {
    id: `${cluster}/preset/${name}`,
    label: name,
    description: job ? describeJob(job) : describePreset(preset),
    tooltip: joinLines(
      `Preset ${name}`,
      describePreset(preset),
      preset.sbatchArgs[0] && `sbatch options: ${quoteForShell(preset.sbatchArgs)}`,
      job && `Job ${job.id}: ${describeJob(job)}`,
    ),
    icon: {
      ...(job?.state === 'RUNNING'
        ? { id: 'vm-running', color: 'charts.green' }
        : { id: 'bookmark' }),
      meaning: 'preset',
    },
    tags: ['preset'],
    cluster,
    preset: name,
  };
}
