import { Option } from 'commander';
import { attach, recipeFor } from '../../../features/attach/operations';
import { confirmGuest, remindToInclude } from '../../../features/attach/questions';
import { USUAL_SERVER_FOLDERS } from '../../../features/attach/remoteSettings';
import { tellOfAttach, withAttachProgress } from '../../../features/attach/startPreset';
import { askToInclude, ensureIncluded } from '../../../features/setup/sshInclude';
import { jobId, type Subcommand } from '../command';
import { checkNewJob, projectFolderFor } from '../newJob';

interface Options {
  readonly preset?: string;
  readonly new?: boolean;
  readonly node?: string;
  readonly container?: string;
}

export const command: Subcommand<Options, [string | undefined]> = {
  summary: 'Give a job an SSH alias, and print it',
  details:
    'The alias works with ssh, scp, rsync and Remote-SSH until the job ends. The words after -- are sbatch options for a new job.',
  examples: ['attach 1234', 'attach --preset gpu', 'attach --new -- --gpus=1 --time=60'],
  takesRest: true,
  declare: (it) =>
    it
      .argument('[id]', 'a job of yours', jobId)
      .option('--preset <name>', "the preset's job in the queue, or a new one")
      .addOption(new Option('--new', 'a new job').conflicts('preset'))
      .option('--node <name>', 'the node')
      .option('--container <image>', 'an image, an EDF, conda://PATH or venv://PATH'),

  async run(session, options, id) {
    const { workbench, dialogs } = session;
    const { preset, node, container } = options;
    checkNewJob(session, id, options, true);
    const cluster = await session.cluster({ jobIds: id === undefined ? [] : [id] });
    const request = { jobId: id, preset, node, container, sbatchArgs: session.rest };
    const recipe = recipeFor(workbench, cluster, request);
    for (const token of recipe.tokens) await session.findToken(token);
    if (workbench.settings.manageConfig() === 'never') await remindToInclude(workbench, dialogs);
    else await ensureIncluded(workbench, session.mayAsk ? askToInclude(dialogs) : undefined);
    const { editorNote } = cluster.site.rules;
    if (editorNote) session.say(editorNote);

    await session.enter(cluster, { isLasting: true });
    const job = id === undefined ? undefined : await workbench.history.find(cluster, id);
    if (job && session.mayAsk) await confirmGuest(dialogs, cluster, job);
    const folder =
      id === undefined ? await projectFolderFor(session, cluster, recipe.folder) : undefined;
    const folders = { folder, serverFolders: USUAL_SERVER_FOLDERS };
    session.isCareful = true;
    const attached = await withAttachProgress(dialogs, cluster, (progress) =>
      attach(workbench, cluster, request, folders, progress),
    );
    tellOfAttach(dialogs, attached);
    const alias = attached.presetAlias ?? attached.alias;
    session.say(
      `Job ${attached.jobId} is on ${attached.node}. To end it: hpc cancel${session.onCluster} ${attached.jobId}`,
    );
    session.print({ alias, jobId: attached.jobId, node: attached.node }, () => [alias]);
    return undefined;
  },
};
