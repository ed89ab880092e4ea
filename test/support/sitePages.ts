import type { EditorWindow } from './window';

/** Answers for a site's web page in the browser's place, so that nothing looks for the real one. */
export async function standInForPage(editor: EditorWindow, address: string): Promise<void> {
  const context = editor.page.context();
  await context.grantPermissions(['clipboard-read', 'clipboard-write']);
  await context.route(`${address}/**`, (route) => route.fulfill({ body: 'Paste your key here.' }));
}

/** What the user would paste into the page that `action` opens, and that page's address. */
export async function pastedInto(
  editor: EditorWindow,
  action: () => Promise<void>,
): Promise<{ address: string; text: string }> {
  const opening = editor.page.context().waitForEvent('page');
  await action();
  await editor.clickButton('Open', editor.dialog.filter({ hasText: 'external website' }));
  const tab = await opening;
  await tab.getByText('Paste your key here.').waitFor();
  const address = tab.url();
  await tab.close();
  return { address, text: await editor.page.evaluate('navigator.clipboard.readText()') };
}
