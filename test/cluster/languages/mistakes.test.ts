import assert from 'node:assert/strict';
import { KnownFacts } from '../../../src/features/editing/knownFacts';
import type { Finding } from '../../../src/languages/findings';
import { sbatch } from '../../../src/languages/sbatch';
import { markRefusal } from '../../../src/languages/sbatch/refusal';
import { onLogin } from '../../support/lab';
import { findingsOf, offeredFixes } from '../../support/languages';
import { Laptop } from '../../support/laptop';
import { casesFor, sbatchWith, unmarked, type Case } from '../../support/mistakes/compare';
import { SMALL, STRICT, STRICT_CONFIG, strictCluster } from '../../support/mistakes/shapes';

/** With a seed of your own, the figures are printed. */
const SEED = process.env.HPC_SEED;

const describeCase = ({ lines, said }: Case): string => `${lines.join(' ')} => ${said}`;

for (const [shape, config] of [
  [SMALL, '/etc/slurm/slurm.conf'],
  [STRICT, STRICT_CONFIG],
] as const) {
  describe(`ordinary mistakes on the ${shape.name} cluster`, () => {
    const laptop = new Laptop();
    const judge = sbatchWith(config);
    if (shape === STRICT) strictCluster();

    async function compare(count: number): Promise<void> {
      await onLogin('echo "export SLURM_CONF=$1" >.bash_profile', config);
      const known = new KnownFacts(laptop.storage, laptop.workbench.log);
      const context = {
        cluster: { name: shape.name, facts: (await known.refresh(laptop.cluster))! },
      };
      const seeds = Array.from({ length: count }, (_, index) => `${SEED ?? 'usual'} ${index}`);
      const cases = await casesFor(shape, seeds, judge);
      const marksOf = ({ text }: Case): Finding[] => findingsOf(sbatch, text, context);
      const refused = cases.filter(({ said }) => said !== '');
      const accepted = cases.filter(({ said }) => said === '');

      const missed = await unmarked(cases, marksOf, judge);
      const misplaced = await unmarked(
        cases,
        (one) => [markRefusal(one.text, one.said, marksOf(one))],
        judge,
      );
      const wronged = accepted.filter((one) =>
        marksOf(one).some(({ severity }) => severity === 'error'),
      );
      // Marking every line would miss nothing.
      const sound = accepted.filter(({ kind }) => kind === 'ordinary');
      const nagged = sound.filter((one) =>
        marksOf(one).some(({ severity }) => severity === 'warning'),
      );
      const mended = accepted.flatMap(({ text }) => offeredFixes(sbatch, text, context));
      const answers = await judge(mended.map(({ text }) => text));
      const spoilt = mended.filter((_, index) => answers[index] !== '').map(({ text }) => text);

      if (SEED) {
        const lists = {
          cases,
          refused,
          missed,
          misplaced,
          accepted,
          wronged,
          sound,
          nagged,
          mended,
          spoilt,
        };
        console.log(
          Object.entries(lists)
            .map(([name, list]) => `${list.length} ${name}`)
            .join(', '),
        );
        console.log(missed.map(describeCase).join('\n'));
      }
      assert.ok(refused.length > count / 2, `only ${refused.length} were refused`);
      assert.deepEqual(wronged.map(describeCase), []);
      assert.deepEqual(nagged.map(describeCase), []);
      assert.ok(missed.length <= refused.length * 0.02, missed.map(describeCase).join('\n'));
      assert.ok(misplaced.length <= refused.length * 0.05, misplaced.map(describeCase).join('\n'));
      assert.deepEqual(spoilt, []);
    }

    it('are marked where sbatch refuses them, and are no errors where it does not', () =>
      compare(80));

    it('are so in thousands of scripts #full', function () {
      this.timeout(900_000);
      return compare(2500);
    });
  });
}
