import { edit } from '../findings';
import { applyEdits } from '../spans';
import { parseScript } from './script';

/** The letters at the start of a word that take no value, as in -HWc4. */
const SWITCHES = /^["']?-[hHOQsvVW]+/;

/**
 * A script whose directives don't have sbatch wait for the job's end, which no option on the
 * command line can undo. Every other byte stays, and so do the lines' numbers.
 */
export function withoutWait(content: Buffer): Buffer {
  const text = content.toString('latin1');
  const edits = parseScript(text).components.flatMap(({ options, words }) => {
    const waits = options.filter(({ spec }) => spec.name === 'wait');
    return words
      .filter((word) => waits.some(({ start }) => word.start <= start && start < word.end))
      .map((word) => {
        const rest = word.raw.replace(SWITCHES, (letters) => letters.replaceAll('W', ''));
        return edit(word, /^-(-|W+$)/.test(word.text) ? '' : rest);
      });
  });
  return edits[0] ? Buffer.from(applyEdits(text, edits), 'latin1') : content;
}
