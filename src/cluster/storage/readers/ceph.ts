import { parseCount, understood, type PathReader } from './reader';

/** `getfattr` on a folder and on those above it, as a limit covers all that is below its folder. */
export const readCeph: PathReader = (text) => {
  const folders = new Map<string, Record<string, string>>();
  for (const [, folder = '', name = '', value = ''] of text.matchAll(
    /^# file: (.*)\nceph\.([\w.]+)="(\d+)"/gm,
  )) {
    folders.set(folder, { ...folders.get(folder), [name]: value });
  }
  const quotas = [...folders].map(([owner, values]) => ({
    owner,
    space: { used: parseCount(values['dir.rbytes']), hard: parseCount(values['quota.max_bytes']) },
    // The limit on files counts folders too.
    files: {
      used: parseCount(values['dir.rentries']),
      hard: parseCount(values['quota.max_files']),
    },
  }));
  return understood(quotas, text, /^# file: /);
};
