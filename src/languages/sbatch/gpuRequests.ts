import type { Component } from './script';
import type { Word } from './words';

export interface GpuRequest {
  readonly value: Word;
  /** The request as --gres would spell it. */
  readonly gres: string;
  /** Whether one node must have them all. */
  readonly isOnOneNode: boolean;
}

export function gpuRequests({ final }: Component): GpuRequest[] {
  return [...final.values()].flatMap(({ spec, value }) => {
    // Anything else is a placeholder or a variable, whose meaning we can't know.
    if (!value || !/^[\w.,:=/+-]+$/.test(value.text)) return [];
    if (spec.name === 'gres') return { value, gres: value.text, isOnOneNode: true };
    if (spec.valueType !== 'gpus') return [];
    const gres = value.text.replace(/^|(?<=,)/g, 'gpu:');
    const isOnOneNode = spec.name !== 'gpus' || final.get('nodes')?.value?.text === '1';
    return { value, gres, isOnOneNode };
  });
}
