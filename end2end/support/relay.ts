// A relay between a server and PostgreSQL, which can go away and which counts round trips.
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

export class Relay {
  /** The database's URL through the relay. */
  url = '';
  /** How often a connection has sent something after hearing an answer. */
  roundTrips = 0;
  private isUp = true;
  private readonly sockets: Socket[] = [];
  private readonly server = createServer({ noDelay: true }, (near) => (this.isUp ? this.join(near) : near.destroy()));

  constructor(readonly direct: string) {}

  async start(): Promise<this> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    this.url = Object.assign(new URL(this.direct), { port: (this.server.address() as AddressInfo).port }).href;
    return this;
  }

  private join(near: Socket): void {
    const { hostname, port } = new URL(this.direct);
    const far = connect({ port: Number(port), host: hostname, noDelay: true });
    for (const [from, to] of [[near, far], [far, near]]) this.sockets.push(from.on('error', () => to.destroy()).pipe(to));
    let isAnswered = true;
    far.on('data', () => (isAnswered = true));
    near.on('data', () => {
      if (isAnswered) this.roundTrips++;
      isAnswered = false;
    });
  }

  cut(): void {
    this.isUp = false;
    for (const socket of this.sockets.splice(0)) socket.destroy();
  }

  mend(): void {
    this.isUp = true;
  }

  stop(): void {
    this.cut();
    this.server.close();
  }
}
