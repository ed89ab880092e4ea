import { askUser, type ScriptViews } from '../../src/features/submit/questions';
import { submit } from '../../src/features/submit/submit';
import { projectFile } from './project';
import { projectOnLaptop } from './runs';
import { ScriptedUser } from './user';

/** Gives each test of the enclosing suite a project, and a user who submits from its menu. */
export function userWithProject() {
  const project = projectOnLaptop();
  const { laptop, at } = project;
  const user = new ScriptedUser();
  const stored = new Map<string, unknown>();
  const memory = {
    get: (key: string) => stored.get(key),
    update: async (key: string, value: unknown) => void stored.set(key, value),
  };
  /** What the editor would have opened. */
  const opened: string[] = [];
  const views: ScriptViews = {
    showLine: async (line) => opened.push(`line ${line}`),
    openLog: (id) => opened.push(`log ${id}`),
    openExcludeList: async () => opened.push('exclude list'),
    compare: async (path, remotePath) => opened.push(`${remotePath} ↔ ${path}`),
  };
  afterEach(() => {
    stored.clear();
    for (const list of [opened, user.told, user.asked]) list.length = 0;
    user.done();
  });
  const fileAt = (name: string) => projectFile(at(), name);
  const asking = (name: string, showsMenu = false) =>
    askUser(
      { context: laptop.workbench, dialogs: user, memory, views },
      laptop.cluster,
      fileAt(name),
      showsMenu,
    );
  const fromMenu = (name = 'job.sbatch', showsMenu = false) =>
    submit(laptop.workbench, laptop.cluster, fileAt(name), { questions: asking(name, showsMenu) });
  return { ...project, user, views, opened, fileAt, asking, fromMenu };
}
