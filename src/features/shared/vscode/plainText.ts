import { oneLine } from '../../../base/text';

const ZERO_WIDTH_SPACE = '\u200b';

/**
 * Text for a notification, a label or a quick pick. VS Code would turn `[a](command:b)` into a
 * link that runs a command, and `$(name)` into an icon.
 */
export function plainText(text: string): string {
  return oneLine(text).replace(/([\]$])\(/g, `$1${ZERO_WIDTH_SPACE}(`);
}
