// The words in which people ask for GPUs.
export const COUNT = /^[1-9]\d{0,2}$/;
export const FOR_GPU = /^(gpus?|nvidia|cuda)$/i;
export const MODEL = /^(([abhklptv]|gh|gb|mi)\d+[a-z]?|[gr]tx\w*)$/i;

/** As `[type:]count`, if the words say that much and no more. */
export function meantGpus(entry: string, types: readonly string[] = []): string | undefined {
  const words = entry
    .replace(/^gpus?[-_]?(?=\d|[a-z]\d)/i, '')
    .replace(/^(\d+)x(?=[a-z])|(?<=\d)x(?=\d+$)/, '$1:')
    .split(/[:=;/]/)
    .filter((word) => word !== '' && !FOR_GPU.test(word));
  const [count = '1', ...counts] = words.filter((word) => COUNT.test(word));
  const [type, ...others] = words.filter((word) => !COUNT.test(word));
  if (counts.length > 0 || others.length > 0 || entry.includes(',')) return undefined;
  if (type === undefined) return /\d/.test(entry) ? count : undefined;
  const isType = types.length > 0 ? types.includes(type) : MODEL.test(type);
  return isType ? `${type}:${count}` : undefined;
}
