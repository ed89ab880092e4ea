import { resetLab, saveSshFolder } from './reset';
import type { EditorWindow } from './window';

/**
 * Makes a suite one user's steps in order, in the window that its own `before` opens. Each step
 * ends in a screenshot, the first failure ends the walk, and the lab is left as it was found.
 */
export function walk(suite: Mocha.Suite, name: string, window: () => EditorWindow): void {
  // The suite's set-up may fail before it has a window.
  const opened: () => EditorWindow | undefined = window;
  let restoreSshFolder: () => void;

  suite.bail(true);
  before(() => (restoreSshFolder = saveSshFolder()));
  afterEach(async function () {
    const step = this.currentTest!.title.replace(/\W+/g, '-').slice(0, 30);
    // The second try would otherwise take the place of a failure's picture.
    await opened()?.screenshot(`${this.currentTest!.isFailed() ? 'FAILED-' : ''}${name}-${step}`);
  });
  after(async () => {
    await opened()?.close();
    await resetLab();
    restoreSshFolder();
  });
}
