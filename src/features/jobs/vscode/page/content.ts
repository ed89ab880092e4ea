import { firstFew } from '../../../../base/text';
import { countTasks } from '../../../../slurm/arrays';
import { describeNotice } from '../../../runs/notices';
import { nameJobs, type Job } from '../../../../slurm/job';
import { describeArray, describeJob, standingOf } from '../../describe';
import { nameOf } from '../../workflows';
import type { Diagnosis } from '../../diagnosis/diagnose';
import type { Fix } from '../../diagnosis/fixes';
import { suggestions, type Suggestion } from '../../diagnosis/waste';
import { tasksOf } from '../../tasks';
import { actionsIn, type JobAction } from '../actions';
import { timeline } from './charts';
import { button, buttons, element, note, section, type Element } from './elements';
import { aboutSection, liveSections, usageSection, type PageFacts } from './sections';

const MAX_TASKS = 50;

/** What a button does: run a command for a job, or edit the script. */
export type Action = { readonly command: string; readonly jobId: string } | { readonly fix: Fix };

/** A page's sections, and the actions that its buttons may ask for and no others. */
export class PageContent {
  readonly actions = new Map<string, Action>();
  readonly sections: Element[] = [];

  private constructor(
    private readonly id: string,
    private readonly offered: readonly JobAction[],
  ) {}

  static ofJob(page: PageFacts): PageContent {
    const { job, diagnosis, samples, problem } = page;
    const content = new PageContent(job.id, actionsIn('page', { rows: [job], isArray: false }));
    const advice = page.usage ? suggestions(job, page.usage, page.site) : [];
    content.add(
      content.heading(
        `Job ${job.id}: ${nameOf(job)}`,
        job,
        `${page.cluster} · ${describeJob(job)}`,
      ),
      problem !== undefined && element('p', { class: 'problem', role: 'alert' }, problem),
      ...noticesOf(page),
      diagnosis && content.diagnosis(diagnosis),
      ...liveSections(job, samples),
      usageSection(page),
      advice.length > 0 &&
        section(
          'A better request',
          advice.map((one) => content.suggestion(one)),
        ),
      content.code(page),
      timeline(job, page.now),
      aboutSection(page),
    );
    return content;
  }

  static ofArray(id: string, rows: readonly Job[], page: PageFacts): PageContent {
    const content = new PageContent(id, actionsIn('page', { rows, isArray: true }));
    const tasks = tasksOf(rows).slice(0, MAX_TASKS);
    const more = countTasks(rows) - tasks.length;
    const leading = tasks[0] ?? page.job;
    content.add(
      content.heading(
        `Array ${id}: ${nameOf(page.job)}`,
        leading,
        `${page.cluster} · ${describeArray(rows)}`,
      ),
      page.problem !== undefined && element('p', { class: 'problem', role: 'alert' }, page.problem),
      ...noticesOf(page),
      page.diagnosis && content.diagnosis(page.diagnosis, `Task ${page.job.id}: `),
      section(
        'Tasks',
        tasks.map((task) =>
          element(
            'p',
            {},
            content.command(task.id, 'hpc.openJobPage', task.id),
            ` ${describeJob(task)}`,
          ),
        ),
        more > 0 && note(`The Jobs view has the other ${more.toLocaleString()}.`),
      ),
      content.code(page),
      aboutSection({ ...page, job: { ...page.job, nodes: [] } }),
    );
    return content;
  }

  private add(...sections: (Element | false | undefined)[]): void {
    this.sections.push(...sections.filter((one) => one !== false && one !== undefined));
  }

  private buttonsIn(part: NonNullable<JobAction['page']>['part']): Element[] {
    return this.offered.flatMap(({ command, title, page }) =>
      page?.part === part ? this.command(page.label ?? title, command, this.id) : [],
    );
  }

  private heading(title: string, job: Job, summary: string): Element {
    const state = element('p', { class: `legend ${standingOf(job)}` }, summary);
    return element(
      'header',
      {},
      element('h1', {}, title),
      state,
      buttons(this.buttonsIn('header')),
    );
  }

  private code({ record, move }: PageFacts): Element | undefined {
    const run = record?.origin?.run;
    if (!run) return undefined;
    const { after = [], notShared = [], notSent = [] } = run;
    const isOwn = record.origin?.folder !== run.projectFolder;
    return section(
      'Its code',
      note(
        `Version ${run.version.slice(0, 8)}, in ${isOwn || move ? 'a folder of its own' : "the project's folder"}${move ? `, as ${move.reason}` : ''}.`,
      ),
      buttons(this.buttonsIn('code')),
      isOwn &&
        after.length > 0 &&
        note(`It starts with copies of the results of ${nameJobs(after)}.`),
      isOwn &&
        notShared.length > 0 &&
        element(
          'div',
          { class: 'suggestion' },
          element(
            'span',
            {},
            `It doesn't see what other jobs wrote in ${firstFew(notShared).join(', ')}.`,
          ),
          this.buttonsIn('inputs'),
        ),
      notSent.length > 0 &&
        note(`Ignored or private, and not sent: ${firstFew(notSent).join(', ')}.`),
    );
  }

  private command(label: string, command: string, jobId: string): Element {
    this.actions.set(`${command} ${jobId}`, { command, jobId });
    return button(label, `${command} ${jobId}`);
  }

  private fix(fix: Fix): Element {
    this.actions.set(fix.title, { fix });
    return button(fix.title, fix.title, true);
  }

  private diagnosis({ title, evidence, advice, fixes }: Diagnosis, prefix = ''): Element {
    return element(
      'section',
      { class: 'diagnosis' },
      element('h2', {}, prefix + title),
      element('p', {}, advice),
      evidence.length > 0 && element('pre', { tabindex: 0 }, evidence.join('\n')),
      fixes.length > 0 && buttons(fixes.map((fix) => this.fix(fix))),
    );
  }

  private suggestion({ text, fix }: Suggestion): Element {
    return element('div', { class: 'suggestion' }, element('span', {}, text), fix && this.fix(fix));
  }
}

function noticesOf({ notices = [] }: PageFacts): Element[] {
  return notices.map((notice) => element('p', { class: 'problem' }, describeNotice(notice)));
}
