import { cited, warning, type Finding } from './findings';
import { matchesIn, type Fragment } from './spans';

/** A `[` may also start a node range or a choice of features, which hold digits or operators. */
const PLACEHOLDER = /<[A-Za-z][^<>]*>|\[[A-Za-z][A-Za-z_ ./'-]*\]|(?<!\$)\{\{[^{}]*\}\}/g;

/** Text that a guide or a template left to be filled in. */
export function checkPlaceholders(code: Fragment): Finding[] {
  return matchesIn(code, PLACEHOLDER).map((found) =>
    warning('placeholder', found, `${cited(found)} is a placeholder. Put your own value here.`),
  );
}
