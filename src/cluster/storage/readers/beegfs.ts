import { parseCount, parseSize, understood, type PathReader } from './reader';

const POOL_TITLE = 'Quota information for storage pool';
/** Name, id, then space and chunk files, each used and hard: as CSV or as a table. */
const ROW = /^[^,|\n]+[,|] *\d+[,|]+([^,|\n]+)[,|]([^,|\n]+)[,|]+([^,|\n]+)[,|]([^,|\n]+)$/gm;

/** `beegfs-ctl --getquota`, which has hard limits alone. */
export const readBeegfs: PathReader = (text) => {
  const quotas = text.split(POOL_TITLE).flatMap((block) => {
    const pool = /^ (.+) \(ID: /.exec(block)?.[1];
    return [...block.matchAll(ROW)].map(([, used, hard, files, hardFiles]) => ({
      owner: pool && `pool ${pool}`,
      space: { used: parseSize(used), hard: parseSize(hard) },
      files: { used: parseCount(files), hard: parseCount(hardFiles) },
    }));
  });
  return understood(quotas, text, /^Quota information|^name,id,/);
};
