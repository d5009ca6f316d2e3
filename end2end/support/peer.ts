// A loopback HTTP server that records what it is sent: the webhook receiver, and the base of the scripted model.
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

export type Received = { path: string; headers: Record<string, string>; body: string };
export type Script = (response: ServerResponse, request: Received) => unknown;

/** A script that answers this status and JSON body. */
export function answers(status: number, body: unknown = {}, headers: Record<string, string> = {}): Script {
  return (response) =>
    response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
}

export class Peer {
  url = '';
  readonly requests: Received[] = [];
  /** Answers every request from now on. */
  script = answers(200);

  private readonly http = createServer((request, response) => {
    text(request).then(
      (body) => {
        const received = { path: request.url ?? '', headers: request.headers as Record<string, string>, body };
        this.requests.push(received);
        return this.script(response, received);
      },
      // The sender went away in mid-request, as a killed server does.
      () => response.destroy(),
    );
  });

  async start(): Promise<this> {
    await once(this.http.listen(0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${(this.http.address() as AddressInfo).port}`;
    return this;
  }

  stop(): void {
    this.http.close();
    this.http.closeAllConnections();
  }
}

/** A port for a program that cannot be told to take any. */
export async function freePort(): Promise<number> {
  const peer = await new Peer().start();
  peer.stop();
  return Number(new URL(peer.url).port);
}
