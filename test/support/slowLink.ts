import { eventually } from './eventually';
import type { EditorWindow } from './window';

/** Holds back what the extension host sends to a window, so that a moment lasts as long as needed. */
export class SlowLink {
  private held: { text: string; send: () => void }[] | undefined;

  /** Loads the window again. */
  static async to(editor: EditorWindow): Promise<SlowLink> {
    const link = new SlowLink();
    await editor.page.routeWebSocket(/./, (window) => {
      window.connectToServer().onMessage((message) => {
        const send = () => window.send(message);
        if (link.held) link.held.push({ text: message.toString(), send });
        else send();
      });
    });
    await editor.load();
    return link;
  }

  /**
   * Runs `act` once `cause` has made the host redraw `view`, and before the window hears of it.
   * Returns the host's message, which has the rows to redraw, or none for the whole view.
   */
  async duringRedraw(
    view: string,
    cause: () => Promise<unknown>,
    act: () => Promise<unknown>,
  ): Promise<string> {
    const held: typeof this.held = (this.held = []);
    try {
      await cause();
      const redraw = await eventually(`${view} is redrawn`, () =>
        held.find(({ text }) => text.includes('$refresh') && text.includes(`"${view}"`)),
      );
      await act();
      return redraw.text;
    } finally {
      this.held = undefined;
      for (const { send } of held) send();
    }
  }
}
