import assert from 'node:assert/strict';
import { eventually } from './eventually';
import type { EditorWindow } from './window';

/** The window reads each message of the extension host with a FileReader, one after the other. */
const HOLD_MESSAGES = `{
  const read = FileReader.prototype.readAsArrayBuffer;
  const held = [];
  FileReader.prototype.readAsArrayBuffer = function (blob) { held.push(() => read.call(this, blob)); };
  window.releaseMessages = () => {
    FileReader.prototype.readAsArrayBuffer = read;
    return held.map((send) => send()).length;
  };
}`;

/**
 * Runs `act` once `cause` has made the extension host redraw `view`, and before the window hears
 * of it. Returns the host's message, which has the rows to redraw, or none for the whole view.
 */
export async function duringRedraw(
  { page, messages }: EditorWindow,
  view: string,
  cause: () => Promise<unknown>,
  act: () => Promise<unknown>,
): Promise<string> {
  const sent: string[] = [];
  const note = (message: Buffer | string) => sent.push(message.toString());
  await page.evaluate(HOLD_MESSAGES);
  messages.on('message', note);
  await cause();
  const redraw = await eventually(`${view} is redrawn`, () =>
    sent.find((text) => text.includes('$refresh') && text.includes(`"${view}"`)),
  );
  messages.off('message', note);
  await act();
  assert.ok(await page.evaluate('releaseMessages()'), 'No message was held back.');
  return redraw;
}
