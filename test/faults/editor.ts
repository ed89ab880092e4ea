import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import * as path from 'node:path';
import { build } from 'esbuild';
import { assets } from '../../esbuild.assets.mjs';
import type { Way } from './cases';
import type { Calls, Message } from './extensionHost';

const BUNDLE = path.join(process.env.HPC_LAB ?? '', 'extensionHost.js');

/** A bundle starts in a tenth of the time that the sources take. */
export async function bundleExtensionHost(): Promise<void> {
  await build({
    entryPoints: [path.join(__dirname, 'extensionHost.ts')],
    outfile: BUNDLE,
    bundle: true,
    platform: 'node',
    // The table of job actions names the editor's code, which is never loaded here.
    external: ['cpu-features', '*.node', 'vscode'],
    define: { 'import.meta.url': '__filename' },
    plugins: [assets],
  });
}

/** The test's handle on a window that runs in extensionHost.ts. */
export class Editor {
  readonly defects: string[] = [];
  readonly held: Promise<void>;
  private readonly child: ChildProcess;
  private readonly exited: Promise<unknown>;
  private lastId = 0;

  constructor(way: Way, log: (text: string) => void) {
    this.child = fork(BUNDLE, [way], { execArgv: [], stdio: ['pipe', 'ignore', 'pipe', 'ipc'] });
    this.child.stdin!.on('error', () => undefined);
    this.child.stderr!.on('data', (text) => this.defects.push(String(text)));
    this.exited = once(this.child, 'exit');
    this.held = new Promise((resolve) => {
      this.child.on('message', (message: Message) => {
        if (message.event === 'held') resolve();
        if (message.event === 'log') log(message.text);
        if (message.event === 'defect') this.defects.push(message.text);
      });
    });
  }

  get isOpen(): boolean {
    return this.child.connected && !this.child.killed;
  }

  /** Gives undefined if the window dies first. */
  call<Name extends keyof Calls>(
    name: Name,
    ...args: Parameters<Calls[Name]>
  ): Promise<Awaited<ReturnType<Calls[Name]>> | undefined> {
    const id = ++this.lastId;
    return new Promise((resolve) => {
      const onMessage = (message: Message): void => {
        if (message.event !== 'answer' || message.id !== id) return;
        this.child.off('message', onMessage);
        resolve(message.value as Awaited<ReturnType<Calls[Name]>>);
      };
      this.child.on('message', onMessage).send([id, name, ...args]);
      void this.exited.then(() => resolve(undefined));
    });
  }

  release(): void {
    this.child.stdin!.write('.');
  }

  async close(): Promise<void> {
    if (this.isOpen) this.child.disconnect();
    await this.exited;
  }

  async kill(): Promise<void> {
    this.child.kill('SIGKILL');
    await this.exited;
  }
}
