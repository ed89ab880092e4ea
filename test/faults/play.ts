// One case from start to end: an operation, a fault in the middle of it, and the checks.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { emptyQueue, onLogin, resetHome, sbatch } from '../support/lab';
import type { Order } from './actions';
import type { Case } from './cases';
import * as checks from './checks';
import { resetLaptop } from './disks';
import { Editor } from './editor';
import type { Hold, Result } from './extensionHost';
import { entries, EXPECTATIONS, type Try } from './operations';
import { USER_CONFIG } from './places';
import { killAll, processes } from './processes';
import { STRIKES } from './strikes';

export interface Played {
  /** Whether the operation had begun and not ended when the fault was in place. */
  readonly hasLanded: boolean;
  /** Whether it ended in an error or died, and did not ride the fault out. */
  readonly wasStopped: boolean;
  readonly result: Result | undefined;
}

export class Play {
  readonly log: string[] = [];
  private readonly editors: Editor[] = [];
  private readonly startedAt = Date.now();
  private userConfig = '';

  constructor(private readonly subject: Case) {}

  /** With no `hold` there is no fault. */
  async run(hold?: Hold): Promise<Played> {
    const earlier = new Set(processes().map(({ id }) => id));
    try {
      resetLaptop();
      await resetHome();
      this.userConfig = readFileSync(USER_CONFIG, 'utf8');
      const played = await this.play(hold);
      await checks.checkOneShellEach(this.openEditors);
      await checks.checkOurFiles();
      await Promise.all([emptyQueue(), ...this.editors.map((editor) => editor.close())]);
      await checks.checkNoProcessIsLeft(earlier);
      assert.deepEqual(
        this.editors.flatMap(({ defects }) => defects),
        [],
      );
      return played;
    } catch (error) {
      // The next case must not fail for this one's sake.
      killAll(processes().filter((one) => one.isOnLaptop && !earlier.has(one.id)));
      await emptyQueue();
      throw error;
    }
  }

  private get openEditors(): Editor[] {
    return this.editors.filter(({ isOpen }) => isOpen);
  }

  private async play(hold?: Hold): Promise<Played> {
    const { subject } = this;
    const expected = EXPECTATIONS[subject.operation];
    const [bystander] = await Promise.all([sbatch('--hold'), expected.prepare?.(subject)]);
    const first = this.openEditor();
    const second = hold && subject.fault === 'race two windows' ? this.openEditor() : undefined;
    if (!subject.isCold) await checks.checkRecovery(this.editors);

    const running = [this.perform(first, 'first', hold)];
    const startSecondWindow = (): void => void running.push(this.perform(second!, 'second'));
    const hasLanded = hold ? await this.strike(first, running[0]!, startSecondWindow) : false;
    const tries = await Promise.all(running);
    const played = { hasLanded, wasStopped: tries[0]!.ending !== 'done', result: tries[0]!.result };
    await this.checkWhole();

    if (this.openEditors.length === 0) this.openEditor();
    await checks.checkRecovery(this.openEditors);
    for (const [index, last] of tries.entries()) {
      if (!expected.callsForRetry(last, subject)) continue;
      const tryAgain = () => this.perform(this.openEditors[index]!, last.author);
      tries[index] = await tryAgain();
      if (tries[index].ending !== 'done' && (await this.cancelSpoiltJobs())) {
        tries[index] = await tryAgain();
      }
      assert.equal(tries[index].ending, 'done', 'a second try works');
      await checks.checkRecovery(this.openEditors);
    }
    await this.cancelSpoiltJobs();
    await expected.checkDone(tries, subject, bystander);
    await this.checkWhole();
    return played;
  }

  /** Once restarted, Slurm 22.05 may start no step in an older job. The user is told to cancel it. */
  private async cancelSpoiltJobs(): Promise<boolean> {
    const told = /step for job (\d+): Memory required by task.*cancel the job/g;
    const attached = entries().flatMap((entry) => (entry.kind === 'job' ? entry.jobId : []));
    const jobIds = [...this.log.join('\n').matchAll(told)]
      .map(([, jobId]) => jobId!)
      .filter((jobId) => !attached.includes(jobId));
    if (jobIds.length > 0) await onLogin('scancel -Q "$@"', ...jobIds);
    return jobIds.length > 0;
  }

  /** Whether the fault landed. It is mended by then. */
  private async strike(
    editor: Editor,
    operation: Promise<Try>,
    startSecondWindow: () => void,
  ): Promise<boolean> {
    const { fault, lagMs } = this.subject;
    let isRunning = true;
    const ended = operation.then(({ ending }) => (isRunning = ending === 'killed'));
    await Promise.race([editor.held, ended]);
    if (lagMs > 0) {
      editor.release();
      await setTimeout(lagMs);
    }
    const outage = await STRIKES[fault].strike({ ...this.subject, editor, startSecondWindow });
    // Lets in an answer that came while a strike kept this process busy.
    await setTimeout(1);
    const hasLanded = isRunning;
    this.note(`FAULT: ${fault}${hasLanded ? '' : ', too late'}`);
    try {
      await this.checkWhole().finally(() => lagMs === 0 && editor.release());
      if (outage) await Promise.race([ended, setTimeout(outage.lastsMs, 0, { ref: false })]);
    } finally {
      await outage?.mend();
      this.note('MENDED');
    }
    return hasLanded;
  }

  private async perform(
    editor: Editor,
    author: Order['author'],
    hold?: Hold,
  ): Promise<Try & Pick<Played, 'result'>> {
    const { operation, isVariant } = this.subject;
    const order = { operation, isVariant, author };
    this.note(`BEGIN ${operation} in the ${author} window`);
    const result = await editor.call('perform', order, hold);
    const failure = result?.failure;
    const ending = result ? (failure?.kind ?? 'done') : 'killed';
    this.note(`END ${ending} ${failure?.message ?? ''}`);
    if (failure && (ending === 'unexpected' || !failure.nextStep)) {
      editor.defects.push(`This is no clear error: ${failure.message}`);
    }
    return { ...order, ending, result };
  }

  private async checkWhole(): Promise<void> {
    EXPECTATIONS[this.subject.operation].checkWhole?.(this.subject);
    await checks.checkUserConfig(this.userConfig);
  }

  private openEditor(): Editor {
    const number = this.editors.length + 1;
    const editor = new Editor(this.subject.way, (text) => this.note(`[${number}] ${text}`));
    this.editors.push(editor);
    return editor;
  }

  private note(text: string): void {
    this.log.push(`${Date.now() - this.startedAt} ms: ${text.slice(0, 400)}`);
  }
}
