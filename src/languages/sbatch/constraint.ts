// The expressions of --constraint.

const FEATURE = /[^&|,()[\]*]+(\*\d+)?/g;

/** False for brackets that don't match, and for an operator with nothing before it. */
export function isConstraint(text: string): boolean {
  const count = (mark: string): number => text.split(mark).length;
  return count('(') === count(')') && count('[') === count(']') && !/(^|[&|,([])[&|,*]/.test(text);
}

/**
 * Whether a node with these features may be one of the job's. Slurm reads from left to right, with
 * no precedence. Where counts ask for a mix of nodes, any node may.
 */
export function satisfies(features: readonly string[], constraint: string): boolean {
  if (constraint === '' || constraint.includes('*') || !isConstraint(constraint)) return true;
  let rest = constraint.replace(FEATURE, (name) => (features.includes(name) ? '1' : '0'));
  for (let before = ''; rest !== before;) {
    before = rest;
    rest = rest
      .replace(/(?<=^|[([])([01])([&|,])([01])/g, (_, a: string, operator: string, b: string) =>
        operator === '|' ? (a === '1' ? a : b) : a === '0' ? a : b,
      )
      .replace(/[([]([01])[)\]]/g, '$1');
  }
  return rest !== '0';
}
