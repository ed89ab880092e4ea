import * as os from 'node:os';
import { expandHome } from '../sshProgram';

/** The settings for one host, by lower-case keyword. */
export class HostConfig {
  private readonly values = new Map<string, string[]>();

  /** As in ssh, the first value counts, and lists such as IdentityFile keep them all. */
  add(keyword: string, ...values: string[]): void {
    this.values.set(keyword, [...this.all(keyword), ...values]);
  }

  has(keyword: string): boolean {
    return this.values.has(keyword);
  }

  get(keyword: string): string | undefined {
    return this.all(keyword)[0];
  }

  all(keyword: string): readonly string[] {
    return this.values.get(keyword) ?? [];
  }

  /** The paths under a keyword, with `~` and the common tokens filled in. */
  files(keyword: string): string[] {
    const tokens: Record<string, string | undefined> = {
      '%%': '%',
      '%d': os.homedir(),
      '%h': this.get('hostname'),
      '%n': this.get('host'),
      '%p': this.get('port'),
      '%r': this.get('user'),
      '%u': localUser(),
    };
    return this.all(keyword).map((file) =>
      expandHome(file.replace(/%./g, (token) => tokens[token] ?? token)),
    );
  }
}

export function localUser(): string {
  try {
    return os.userInfo().username;
  } catch {
    return process.env.USER ?? '';
  }
}
