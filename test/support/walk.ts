import { resetLab, saveSshFolder } from './reset';
import { screenshotAfter } from './screenshots';
import type { EditorWindow } from './window';

/**
 * Makes a suite one user's steps in order, in the window that its own `before` opens. The first
 * failure ends the walk with a screenshot, and the lab is left as it was found.
 */
export function walk(suite: Mocha.Suite, name: string, window: () => EditorWindow): void {
  // The suite's set-up may fail before it has a window.
  const opened: () => EditorWindow | undefined = window;
  let restoreSshFolder: () => void;

  suite.bail(true);
  before(() => (restoreSshFolder = saveSshFolder()));
  afterEach(async function () {
    const step = this.currentTest!.title.replace(/\W+/g, '-').slice(0, 30);
    const page = opened()?.page;
    if (page) await screenshotAfter(this.currentTest!, page, `${name}-${step}`);
  });
  after(async () => {
    await opened()?.close();
    await resetLab();
    restoreSshFolder();
  });
}
