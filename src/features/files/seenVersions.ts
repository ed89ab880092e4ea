import { checksumOf } from '../../remote/transfer/checksum';
import { remembered, type Memory, type Remembered } from '../shared/remembered';
import type { Version } from './content';

const KEPT_FILES = 100;

/**
 * The version of each file that its editor shows. VS Code notices that a file has changed under an
 * editor only if it is both newer and of another size, so we watch for the rest.
 */
export class SeenVersions {
  private readonly seen = new Map<string, Version>();
  private readonly unshown = new Map<string, Version>();
  private readonly noticed = new Set<string>();
  private readonly doubted = new Set<string>();
  private readonly savedUnedited = new Map<string, Version | undefined>();

  note(file: string, version: Version): void {
    this.seen.set(file, version);
    this.noticed.delete(file);
    this.unshown.delete(file);
    this.doubted.delete(file);
  }

  get(file: string): Version | undefined {
    return this.seen.get(file);
  }

  /** The editor may know a later time and size than we do, and then asks nothing. */
  doubt(file: string): void {
    this.doubted.add(file);
  }

  /** For a reading of an open file, which may be its editor's or anyone else's. */
  noteReading(file: string, version: Version): void {
    if (this.seen.has(file)) this.unshown.set(file, version);
    else this.note(file, version);
  }

  /** An editor's text has changed. If it now shows the last reading, that was its own. */
  noteText(file: string, text: () => string): void {
    const version = this.unshown.get(file);
    if (!version) return;
    if (version.checksum === checksumOf([Buffer.from(text())])) this.note(file, version);
    else {
      this.unshown.delete(file);
      // In another encoding, the text may still be that reading's.
      if (version.checksum !== this.seen.get(file)?.checksum) this.doubt(file);
    }
  }

  /** For each `stat` by the editor, which makes one just before it saves. */
  noteStat(file: string, { size, modifiedMs }: Omit<Version, 'checksum'>): void {
    const seen = this.seen.get(file);
    if (seen && size !== seen.size && modifiedMs > seen.modifiedMs) this.noticed.add(file);
    else this.noticed.delete(file);
  }

  /** An editor starts to save. One with no edits may be reloaded before its old text is written. */
  noteSave(file: string, isEdited: boolean): void {
    if (isEdited) this.savedUnedited.delete(file);
    else this.savedUnedited.set(file, this.seen.get(file));
  }

  /** If the write at hand is that of an editor with no edits, the version that it showed. */
  takeUnedited(file: string): Version | undefined {
    const version = this.savedUnedited.get(file);
    this.savedUnedited.delete(file);
    return version;
  }

  /**
   * What a save may replace unasked. Undefined if we don't know, or the editor has asked, after
   * which it counts the file as edited.
   */
  expected(file: string, isEdited = true): Version | undefined {
    const wasAsked = isEdited && this.noticed.has(file) && !this.doubted.has(file);
    return wasAsked ? undefined : this.seen.get(file);
  }
}

/** The editor restores unsaved edits after a reload, and we must still know which version they are of. */
export class UnsavedFiles {
  private readonly stored: Remembered<[string, Version][]>;

  constructor(memory: Memory) {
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
