import * as path from 'node:path';
import type { Page } from 'playwright-core';
import { root } from '../tools/processes';

/** Nothing compares screenshots, so they are taken only for someone who wants to look. */
export const WANTS_SCREENSHOTS = Boolean(process.env.HPC_SCREENSHOTS);

export async function screenshot(page: Page, name: string): Promise<void> {
  if (WANTS_SCREENSHOTS) await save(page, name);
}

/** A failure always gets one, under a name that a later pass doesn't overwrite. */
export function screenshotAfter(test: Mocha.Test, page: Page, name: string): Promise<void> {
  return test.isFailed() ? save(page, `FAILED-${name}`) : screenshot(page, name);
}

async function save(page: Page, name: string): Promise<void> {
  const file = path.join(root, 'out/screenshots', `${name}.png`);
  await page.screenshot({ path: file, animations: 'disabled' });
}
