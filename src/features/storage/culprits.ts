import { script, type RemoteCommand } from '../../remote/command';
import { records } from '../../remote/rawText';
import culpritsScript from './culprits.sh';

export const CULPRITS = {
  server: {
    name: 'Old VS Code servers',
    advice: 'Each update of the editor leaves one. Close windows that still run an old version.',
  },
  apptainer: {
    name: 'Apptainer cache',
    advice: 'Layers that were pulled. Your .sif files do without them.',
  },
  pip: {
    name: 'pip cache',
    advice: 'Packages that were downloaded. Installed ones do without them.',
  },
  conda: {
    name: 'conda packages',
    advice:
      'Environments share these files, so less may come free. One that was made with soft links would break.',
  },
  huggingface: {
    name: 'Hugging Face cache',
    advice: 'Downloaded again when needed, which a job with no internet cannot do.',
  },
  runs: {
    name: "Jobs' own folders",
    advice:
      'No queued or running job uses them. Each holds what its jobs wrote there: download that first.',
  },
} as const;

export type CulpritKind = keyof typeof CULPRITS;

/** The usual culprits that this user has, by their real paths. */
export function findCulprits(): RemoteCommand<Map<string, CulpritKind>> {
  return {
    ...script('culprits', culpritsScript, []),
    parse: ({ stdout }) =>
      new Map(
        records(stdout).map((record) => {
          const [kind, ...path] = record.split(' ');
          return [path.join(' '), kind as CulpritKind];
        }),
      ),
  };
}
