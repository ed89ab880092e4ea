import { posix } from 'node:path';
import * as vscode from 'vscode';

const SCHEME = 'hpc';

/** A URI can't hold the lone surrogates of remote/rawText.ts, so private characters stand for them. */
const STAND_IN_OFFSET = 0x10fe00 - 0xdc00;

export interface RemotePlace {
  /** The cluster's name. */
  readonly cluster: string;
  readonly path: string;
}

function shift(text: string, characters: RegExp, offset: number): string {
  return text.replace(characters, (found) =>
    String.fromCodePoint((found.codePointAt(0) ?? 0) + offset),
  );
}

export function toUriText(name: string): string {
  return shift(name, /[\udc80-\udcff]/gu, STAND_IN_OFFSET);
}

/** `hpc://CLUSTER/PATH`. An authority loses its case, so all but plain characters are spelt as ~HEX~. */
export function remoteUri(cluster: string, path: string): vscode.Uri {
  return vscode.Uri.from({
    scheme: SCHEME,
    authority: cluster.replace(/[^a-z\d._-]/g, (found) => `~${found.charCodeAt(0).toString(16)}~`),
    path: toUriText(posix.resolve('/', path)),
  });
}

export function remotePlace(uri: vscode.Uri): RemotePlace | undefined {
  return uri.scheme === SCHEME ? placeOf(uri) : undefined;
}

/** For a URI that is known to be ours. */
export function placeOf(uri: vscode.Uri): RemotePlace {
  return {
    cluster: uri.authority.replace(/~([\da-f]{1,4})~/g, (_, code: string) =>
      String.fromCharCode(parseInt(code, 16)),
    ),
    path: shift(posix.resolve('/', uri.path), /[\u{10fe80}-\u{10feff}]/gu, -STAND_IN_OFFSET),
  };
}

/** `Uri.joinPath` would take a backslash in a name for a separator on Windows. */
export function childOf(folder: vscode.Uri, name: string): vscode.Uri {
  return folder.with({ path: posix.join(folder.path, name) });
}

export function nameOf(uri: vscode.Uri): string {
  return posix.basename(uri.path);
}
