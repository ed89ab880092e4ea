import type * as vscode from 'vscode';
import { remembered, type Remembered } from '../../shared/remembered';
import type { Version } from '../content';

const KEPT_FILES = 100;

/** The editor restores unsaved edits after a reload, and we must still know which version they are of. */
export class UnsavedFiles {
  private readonly stored: Remembered<[string, Version][]>;

  constructor(memory: vscode.Memento) {
    this.stored = remembered(memory, 'unsavedFiles');
  }

  baseOf(file: string): Version | undefined {
    return new Map(this.stored.get()).get(file);
  }

  async note(file: string, version: Version | undefined): Promise<void> {
    if (!version || version.checksum === this.baseOf(file)?.checksum) return;
    const others = (this.stored.get() ?? []).filter(([other]) => other !== file);
    await this.stored.set([...others.slice(1 - KEPT_FILES), [file, version]]);
  }
}
