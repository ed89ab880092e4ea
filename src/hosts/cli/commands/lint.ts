import { KnownFacts } from '../../../features/editing/knownFacts';
import { namesOfCluster } from '../../../languages/hpcToml/layers';
import type { Context } from '../../../languages/language';
import type { Subcommand } from '../command';
import { hpcLint } from '../hpcLint';
import type { Session } from '../session';

export const command: Subcommand<{ readonly site?: string }, [string[]]> = {
  summary: 'Check batch scripts, EDFs and definition files',
  details:
    'It is hpc-lint, and exits with 1 for an error and with 2 for a file that it could not read.',
  examples: [
    'lint train.sbatch',
    'lint --site alliance jobs/*.sh',
    'lint --cluster narval train.sbatch',
  ],
  takesNoCluster: true,
  declare: (it) =>
    it
      .argument('<file...>', 'the files to check')
      .option('--site <name>', "also check a site's rules: a built-in profile, or a .yaml file")
      .option('--cluster <name>', "also check against that cluster's names and limits"),

  async run(session, { site }, files) {
    const known = session.options.cluster === undefined ? {} : await askCluster(session);
    const args = [
      `--format=${session.options.json ? 'json' : 'text'}`,
      ...(site === undefined ? [] : [`--site=${site}`]),
      '--',
      ...files,
    ];
    const { stdout, stderr, exitCode } = hpcLint(args, process.platform, known);
    await session.write(stdout);
    if (stderr)
      session.say(
        stderr
          .replace(/^Usage: .*\n/m, '')
          .replace(/^hpc-lint:/gm, 'hpc:')
          .trimEnd(),
      );
    return exitCode;
  },
};

async function askCluster(session: Session): Promise<Context> {
  const cluster = await session.connect();
  const { storageFolder, log } = session.workbench;
  const facts = await new KnownFacts(storageFolder, log).get(cluster);
  const { config, site } = cluster;
  return {
    site,
    names: namesOfCluster(config, site),
    cluster: facts && { name: config.name, facts },
  };
}
