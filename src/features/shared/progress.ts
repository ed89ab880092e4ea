export interface Progress {
  readonly signal?: AbortSignal;
  readonly report?: (message: string) => void;
}
