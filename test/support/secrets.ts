import type { Secrets } from '../../src/features/submit/tokens';

export function secretsInMemory(): Secrets {
  const values = new Map<string, string>();
  return {
    get: async (key) => values.get(key),
    store: async (key, value) => void values.set(key, value),
  };
}
