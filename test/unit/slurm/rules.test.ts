import { partitionRules } from '../../../src/slurm/rules';
import { examples } from '../../support/helpers';

describe("a partition's default memory for each CPU", () => {
  examples(
    (fields: string) => {
      const stdout = Buffer.from(`PartitionName=a State=UP ${fields}\n`);
      const [rules] = partitionRules().parse({ command: '', exitCode: 0, stderr: '', stdout });
      return rules!.defaultMegabytesPerCpu;
    },
    [
      ['JobDefaults=(null) DefMemPerCPU=2000', 2000],
      ['JobDefaults=(null) DefMemPerNode=UNLIMITED', undefined],
      ['JobDefaults=(null) DefMemPerNode=64000', 0],
      ['JobDefaults=DefMemPerGPU=8000 DefMemPerCPU=2000', 0],
    ],
  );
});
