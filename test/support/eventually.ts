import { setTimeout } from 'node:timers/promises';

/** Waits until `check` returns something truthy without throwing, and returns that. */
export async function eventually<T>(
  what: string,
  check: () => T | Promise<T>,
  timeoutMs = 40_000,
): Promise<NonNullable<T>> {
  const deadline = Date.now() + timeoutMs;
  for (let pauseMs = 50; ; pauseMs = Math.min(1.5 * pauseMs, 400)) {
    let cause: unknown;
    try {
      const result = await check();
      if (result) return result;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > deadline) {
      throw new Error(`Gave up waiting until ${what}. ${cause ?? ''}`, { cause });
    }
    await setTimeout(pauseMs);
  }
}

/** Waits until the assertions in `check` pass. */
export function soon(what: string, check: () => unknown, timeoutMs?: number): Promise<boolean> {
  return eventually(what, async () => (await check(), true), timeoutMs);
}
