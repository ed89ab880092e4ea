// One Debug on Cluster, from its launch to the end of its job.
import { randomUUID } from 'node:crypto';
import { oneAtATime, unlessAborted } from '../../base/async';
import { cancelled, HpcError, toHpcError } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import { ROUTES } from '../attach/routes';
import { prepareUv } from '../attach/uv/uv';
import type { Project } from '../runs/project/projects';
import type { Dialogs, Progress } from '../shared/dialogs';
import type { Memory } from '../shared/remembered';
import { underHome } from '../shared/remoteFolder';
import { Adapter, type Lifecycle } from './adapter';
import { sendCode, type Code } from './code';
import { badConfig, parseConfig, type DebugConfig } from './config';
import type { DebugContext } from './context';
import { Debuggee } from './debuggee';
import { debugpyFolder, installDebugpy, type Lack } from './installDebugpy';
import { checkDebuggable, getJob, leaveJob, noServer, type DebugJob } from './job';
import { LaptopPaths } from './laptopPaths';
import type { Message } from './protocol';
import { agreesToDebugpy, agreeToProjectsTokens, tickedTokens } from './questions';
import { openRelay, type News, type Relay } from './relay';
import { withLaptopsFiles, type CodePlace } from './sources';
import { optionsOf, startOf } from './start';
import { targetOf, type Target } from './target';

export interface DebugHost {
  readonly dialogs: Dialogs;
  readonly memory: Memory;
  /** Saves its edits first. */
  readonly project: (cluster: Cluster) => Promise<Project>;
  /** Starts a session below this one, whose adapter is `childAdapter(key)`. */
  readonly startChild: (name: string, key: string) => PromiseLike<boolean>;
  readonly showError: (error: HpcError) => void;
  /** For how long the job waits for a laptop that has fallen silent. */
  readonly patienceSeconds?: number;
}

/** What stays over a restart. */
interface Seat {
  readonly cluster: Cluster;
  readonly job: DebugJob;
  relay?: Relay;
}

/** One start of the program. */
interface Turn {
  readonly number: number;
  readonly config: DebugConfig;
  readonly target: Target;
  place: CodePlace;
  readonly debuggees: Map<number, Debuggee>;
  hasDebugged: boolean;
  /** Whether the user has had a chance to restart it. */
  hasStopped?: boolean;
  /** Whether a failure would be a slip in an edit: it is a restart, or its file can't be compiled. */
  isSuspect: boolean;
}

const KEPT = 'The job is kept. Choose Restart or Stop.';

const waitingChildren = new Map<string, Adapter>();

export function childAdapter(key: string): Adapter | undefined {
  return waitingChildren.get(key);
}

export class DebugSession implements Lifecycle {
  readonly adapter = new Adapter(this);
  private readonly stopping = new AbortController();
  private readonly inOrder = oneAtATime();
  /** The versions of Python that we have got debugpy for. */
  private readonly installed = new Set<string>();
  private config: DebugConfig | undefined;
  private seat: Seat | undefined;
  private turn: Turn | undefined;
  private turns = 0;
  private stopped: Promise<void> | undefined;

  constructor(
    private readonly context: DebugContext,
    private readonly host: DebugHost,
  ) {}

  launch(given: unknown): Promise<void> {
    return this.step(async () => {
      const config = (this.config = parseConfig(given));
      if (config.cluster === undefined) throw badConfig('"cluster" is missing');
      const cluster = this.context.clusters.get(config.cluster);
      await this.withProgress(`Starting to debug on ${config.cluster}`, async (progress) => {
        await this.takeSeat(cluster, config, progress);
        // The files may have been edited while the job waited.
        await this.start(config, progress);
      });
    });
  }

  /** The job stays, whatever the configuration says about one by now. */
  restart(given?: unknown): Promise<void> {
    return this.step(async () => {
      this.killProgram();
      if (given !== undefined) this.config = parseConfig(given);
      const { config } = this;
      if (!config) throw cancelled();
      await this.host.dialogs.withLateProgress('Sending your changes', (progress) =>
        this.start(config, this.untilStopped(progress), true),
      );
    }, true);
  }

  stop(): Promise<void> {
    if (this.stopped) return this.stopped;
    this.stopping.abort();
    this.stopped = this.inOrder(async () => {
      this.killProgram();
      this.adapter.emit('terminated');
      const { seat } = this;
      if (seat) await leaveJob(this.context, seat.cluster, seat.job);
      seat?.relay?.close();
    });
    return this.stopped;
  }

  /** With `keepsJob`, a fault that the user can mend costs no job, which may have queued for hours. */
  private async step(work: () => Promise<void>, keepsJob = false): Promise<void> {
    try {
      await this.inOrder(() => (this.stopping.signal.aborted ? Promise.resolve() : work()));
    } catch (error) {
      if (keepsJob) this.report(error);
      else this.fail(error);
      if (keepsJob && !this.stopped) this.adapter.say(KEPT);
      throw error;
    }
  }

  private report(cause: unknown): void {
    const error = toHpcError(cause);
    // That a cancelled job may still run is worth telling even then.
    if (this.stopped && error.action !== 'cancel') return;
    this.adapter.say(error.message);
    this.host.showError(error);
  }

  private fail(error: unknown): void {
    this.report(error);
    void this.stop();
  }

  private untilStopped({ signal, report }: Progress): Progress {
    return { report, signal: AbortSignal.any([this.stopping.signal, signal ?? []].flat()) };
  }

  private withProgress(title: string, work: (progress: Progress) => Promise<void>): Promise<void> {
    return this.host.dialogs.withProgress(title, (progress) => work(this.untilStopped(progress)));
  }

  private async prepare(
    cluster: Cluster,
    config: DebugConfig,
    progress: Progress,
  ): Promise<{ project: Project; target: Target; code: Code }> {
    const project = await this.host.project(cluster);
    const ticked = tickedTokens(this.host.memory, cluster, project, config);
    const target = await targetOf(this.context, cluster, project, config, ticked);
    const code = await sendCode(this.context, cluster, project, target.after, progress);
    if (target.file === undefined || code.has(target.file)) return { project, target, code };
    throw new HpcError('bad-input', `${target.file} is not sent to ${cluster.config.name}.`, {
      nextStep: 'Take it out of .gitignore and the exclude list in the settings.',
      setting: 'hpc.submit.exclude',
    });
  }

  private async takeSeat(cluster: Cluster, config: DebugConfig, progress: Progress): Promise<void> {
    const { context, host } = this;
    const { signal } = progress;
    const account = await cluster.connect(signal);
    await checkDebuggable(context, cluster);
    const { project, target, code } = await this.prepare(cluster, config, progress);
    await agreeToProjectsTokens(context, host.dialogs, project, target.projectsTokens);
    const wish = { recipe: target.recipe, preset: config.preset, code };
    const job = await getJob(context, cluster, wish, progress);
    const seat: Seat = (this.seat = { cluster, job });
    if (!ROUTES[job.route].listensOn) throw noServer();
    const fate = job.isOwn ? 'ends with this session' : 'stays after this session';
    this.adapter.say(`Debugging in job ${job.jobId} on ${job.node}, which ${fate}.`);
    seat.relay = await openRelay(context, {
      ...{ alias: job.alias, endsJob: job.isOwn, patienceSeconds: host.patienceSeconds, signal },
      python: config.python && underHome(account, config.python),
      onNews: (news) => this.hear(news),
    });
    void seat.relay.ended.then((error) => this.fail(error));
  }

  private async start(config: DebugConfig, progress: Progress, isRestart = false): Promise<void> {
    const { cluster, relay } = this.seat ?? {};
    if (!cluster || !relay) throw cancelled();
    const { project, target, code } = await this.prepare(cluster, config, progress);
    const { folder } = code;
    await prepareUv(cluster, { ...progress, ...target.recipe, folder });
    const account = await cluster.connect(progress.signal);
    for (const note of [...target.notes, ...code.notes]) this.adapter.say(note);
    const reason = target.after[0] ? '' : ", as the project's folder has to stay as it is";
    if (folder !== code.projectFolder) this.adapter.say(`It runs in ${folder}${reason}.`);
    const place = {
      paths: new LaptopPaths(project.uri),
      folders: [folder, folder] as const,
      isLaptops: code.has,
      clusterName: cluster.config.name,
    };
    const number = ++this.turns;
    this.turn = {
      number,
      config,
      target,
      place,
      debuggees: new Map(),
      hasDebugged: false,
      isSuspect: isRestart,
    };
    relay.send({ kind: 'start', turn: number, ...startOf(cluster, account, config, target, code) });
  }

  private killProgram(): void {
    const { turn } = this;
    this.turn = undefined;
    this.seat?.relay?.send({ kind: 'kill' });
    for (const debuggee of turn?.debuggees.values() ?? []) debuggee.end();
  }

  private hear(news: News): void {
    const { turn } = this;
    if (turn?.number !== news.turn) return;
    switch (news.kind) {
      case 'started':
        turn.place = { ...turn.place, folders: [news.realFolder, turn.place.folders[1]] };
        return;
      case 'failed': {
        this.fail(
          new HpcError('command-failed', `${turn.target.name} can't be started in the job.`, {
            stderr: news.reason,
            nextStep:
              "The job must be able to write in the project's folder, also from a container.",
          }),
        );
        return;
      }
      case 'output': {
        this.adapter.emit('output', {
          category: news.category,
          output: withLaptopsFiles(turn.place, news.output),
        });
        return;
      }
      case 'message': {
        this.receive(turn, news.process, news.message);
        return;
      }
      case 'closed':
        turn.debuggees.get(news.process)?.end();
        return void turn.debuggees.delete(news.process);
      case 'exited': {
        this.finish(turn, news.status);
        return;
      }
    }
  }

  private receive(turn: Turn, process: number, message: Message): void {
    const { event, body = {} } = message.type === 'event' ? message : { event: '' };
    if (event === 'hpcLacksDebugpy') {
      this.offerDebugpy(turn, {
        version: String(body.version),
        python: String(body.python),
      });
      return;
    }
    if (event === 'stopped') turn.hasStopped = true;
    if (event === 'hpcSyntaxError') turn.isSuspect = true;
    if (event !== 'hpcProcess') return turn.debuggees.get(process)?.receive(message);
    const debuggee = new Debuggee(
      turn.place,
      optionsOf(turn.config, !turn.hasDebugged),
      (request) => this.seat?.relay?.send({ kind: 'message', process, message: request }),
    );
    turn.debuggees.set(process, debuggee);
    turn.hasDebugged = true;
    if (this.adapter.isFree) this.adapter.take(debuggee);
    // A forked process can't do without a connection of its own.
    else if (!turn.config.subProcess) debuggee.skip();
    else void this.startChild(debuggee, `Process ${String(body.pid)}`);
  }

  private async startChild(debuggee: Debuggee, name: string): Promise<void> {
    const key = randomUUID();
    const ended = (): void => child.emit('terminated');
    const child: Adapter = new Adapter({
      launch() {
        if (debuggee.isOver) ended();
        else child.take(debuggee, ended);
        return Promise.resolve();
      },
      restart: () => this.restart(),
      stop() {
        if (!debuggee.isOver) debuggee.release();
        return Promise.resolve();
      },
    });
    waitingChildren.set(key, child);
    const isStarted = await Promise.resolve(this.host.startChild(name, key)).catch(() => false);
    waitingChildren.delete(key);
    if (!isStarted && child.isFree) debuggee.skip();
  }

  private finish(turn: Turn, exitCode: number): void {
    const { target, config, hasDebugged, hasStopped, isSuspect } = turn;
    const ending = `${target.name} ended with exit code ${exitCode}`;
    if (exitCode !== 0 && isSuspect && !hasStopped && !config.noDebug) {
      this.killProgram();
      this.adapter.say(`${ending}. ${KEPT}`);
      this.host.dialogs.notify('Warning', `${ending}. ${KEPT}`);
      return;
    }
    const isUnseen = !hasDebugged && !config.noDebug;
    if (isUnseen) {
      this.report(
        new HpcError('command-failed', `${ending}, and no Python reached the debugger.`, {
          nextStep: 'The Debug Console has what it printed.',
        }),
      );
    } else this.adapter.say(`${ending}.`);
    this.adapter.emit('exited', { exitCode });
    void this.stop();
  }

  private offerDebugpy({ config, target }: Turn, lack: Lack): void {
    this.killProgram();
    const { dialogs } = this.host;
    const work = async (cluster: Cluster): Promise<void> => {
      const folder = debugpyFolder(await cluster.connect());
      if (this.installed.has(lack.version)) {
        throw new HpcError('command-failed', `${lack.python} can't use the debugpy in ${folder}.`, {
          nextStep:
            "Add that folder to the container's binds, or install debugpy in the environment.",
        });
      }
      const question = agreesToDebugpy(dialogs, cluster, lack, folder);
      if (!(await unlessAborted(question, this.stopping.signal))) return void this.stop();
      await this.withProgress('Getting debugpy', async (progress) => {
        await installDebugpy(cluster, target.recipe.environment, lack, progress.signal);
        this.installed.add(lack.version);
        await this.start(config, progress);
      });
    };
    const { seat } = this;
    // `step` has told the user.
    if (seat) this.step(() => work(seat.cluster), true).catch(() => undefined);
  }
}
