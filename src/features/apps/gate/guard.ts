// Who may pass an app's gate: a program that has the secret, and a browser that has shown a ticket.
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import { LOOPBACK } from '../../../remote/loopback';
import { derive, isSameSecret, newTicket, Tickets } from './keys';

const OURS = '/hpc-workbench';

export function ticketPath(secret: string): string {
  return `${OURS}/open/${newTicket(secret)}`;
}

export function ownNameOf(secret: string): string {
  return `${derive(secret, 'name').slice(0, 16)}.localhost`;
}

/** A request with none of the gate's secrets left in it. */
export interface Admitted {
  readonly path: string;
  readonly headers: IncomingHttpHeaders;
  /** Whether it came in by a cookie that the browser gives to all ports of the loopback. */
  readonly hasCommonCookie: boolean;
}

export class Guard {
  private readonly tickets: Tickets;
  private readonly ownName: string;

  constructor(
    private readonly secret: string,
    private readonly port: number,
    private readonly startPath: string,
  ) {
    this.tickets = new Tickets(secret);
    this.ownName = ownNameOf(secret);
  }

  admit({ url = '', headers: given }: IncomingMessage): Admitted | undefined {
    const headers = { ...given };
    const path = this.withoutToken(url);
    const [, token] = /^(?:token|bearer) +(\S+)$/i.exec(headers.authorization ?? '') ?? [];
    const hasHeader = isSameSecret(token, this.secret);
    if (hasHeader) delete headers.authorization;
    const cookies = headers.cookie?.split(/; */) ?? [];
    const hasCookie = cookies.some((cookie) => isSameSecret(cookie, this.cookieFor(given)));
    headers.cookie = cookies.filter((cookie) => !cookie.startsWith('hpc-app-')).join('; ');
    if (!headers.cookie) delete headers.cookie;
    const hasSecret = hasHeader || path !== url;
    const mayPass = hasSecret || (hasCookie && isFromOwnPage(headers));
    const hasCommonCookie = !hasSecret && !this.isUnderOwnName(given);
    return mayPass && url.startsWith('/') ? { path, headers, hasCommonCookie } : undefined;
  }

  /** Gives a browser its cookie. False for a request that is not about that. */
  greet({ url = '', headers }: IncomingMessage, response: ServerResponse): boolean {
    if (url === `${OURS}/ping`) {
      response.writeHead(204).end();
      return true;
    }
    const path = this.withoutToken(url);
    if (path !== url && headers['sec-fetch-dest'] === 'document') {
      this.leadToOwnName(response, path === '/' ? this.startPath : path);
      return true;
    }
    const [, step, ticket = '', rest] =
      new RegExp(`^${OURS}/(open|enter)/([\\w-]+)(/.*)?$`).exec(url) ?? [];
    if (!step || !this.tickets.take(ticket)) return false;
    if (step === 'open') this.leadToOwnName(response, this.startPath);
    else {
      response.setHeader(
        'set-cookie',
        `${this.cookieFor(headers)}; Path=/; HttpOnly; SameSite=Strict`,
      );
      // After a redirect, the browser would take the request for another site's, and send no cookie.
      sendScript(response, `location.replace(location.origin + ${literal(rest ?? '/')})`);
    }
    return true;
  }

  /**
   * A cookie of 127.0.0.1 goes to all of its ports, those of other users too. So the app gets a
   * name under `localhost` that nobody can guess, in each browser that knows such names.
   */
  private leadToOwnName(response: ServerResponse, path: string): void {
    const [own, plain] = [this.ownName, LOOPBACK].map((host) =>
      literal(`http://${host}:${this.port}`),
    );
    const next = literal(`${OURS}/enter/${newTicket(this.secret)}${path}`);
    sendScript(
      response,
      `fetch(${own} + '${OURS}/ping', { mode: 'no-cors' }).then(() => ${own}, () => ${plain})
        .then((origin) => location.replace(origin + ${next}))`,
    );
  }

  private isUnderOwnName({ host }: IncomingHttpHeaders): boolean {
    return host === `${this.ownName}:${this.port}`;
  }

  /** The one that other ports get to see is no good under the app's own name. */
  private cookieFor(headers: IncomingHttpHeaders): string {
    const purpose = this.isUnderOwnName(headers) ? 'cookie' : 'common cookie';
    return `hpc-app-${this.port}=${derive(this.secret, purpose)}`;
  }

  private withoutToken(url: string): string {
    const [, path = '', query] = /^(\/[^?]*)\?(.*)$/.exec(url) ?? [];
    const all = query?.split('&') ?? [];
    const rest = all.filter((pair) => !isSameSecret(pair, `token=${this.secret}`));
    if (rest.length === all.length) return url;
    return rest.length > 0 ? `${path}?${rest.join('&')}` : path;
  }
}

/** A browser adds the cookie to what a page on another port asks for, and to its WebSockets. */
function isFromOwnPage({
  origin,
  host = '',
  'sec-fetch-site': site,
}: IncomingHttpHeaders): boolean {
  const isOwnSite = site === undefined || site === 'same-origin' || site === 'none';
  return isOwnSite && (origin === undefined || origin === `http://${host}`);
}

function literal(text: string): string {
  return JSON.stringify(text).replaceAll('<', '\\u003c');
}

function sendScript(response: ServerResponse, script: string): void {
  response.writeHead(200, {
    'content-type': 'text/html; charset=utf-8',
    'cache-control': 'no-store',
    'referrer-policy': 'no-referrer',
  });
  response.end(`<!doctype html><title>Opening</title><script>${script}</script>`);
}
