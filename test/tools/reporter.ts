import { appendFileSync } from 'node:fs';
import Mocha from 'mocha';

/** Mocha's spec report. It also notes its counts, which `npm test` adds up over its stages. */
class Reporter extends Mocha.reporters.Spec {
  constructor(runner: Mocha.Runner, options?: Mocha.MochaOptions) {
    super(runner, options);
    runner.once('end', () => {
      const { passes, failures, pending } = runner.stats!;
      const tally = process.env.HPC_TALLY;
      if (tally) appendFileSync(tally, `${passes} ${failures} ${pending}\n`);
    });
  }
}

export = Reporter;
