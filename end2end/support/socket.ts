// Listens for notifications with the official Socket.IO client.
import { io, type ManagerOptions, type Socket, type SocketOptions } from 'socket.io-client';
import type { Client } from './client.js';
import type { Fields } from './wire.js';

export type Listener = { socket: Socket; heard: Fields[] };

/** Connects, by default with the client's token, or rejects with the connect error. It ends with its server. */
export function listen(client: Client, options?: Partial<ManagerOptions & SocketOptions>): Promise<Listener> {
  const socket = io(client.url, { forceNew: true, reconnection: false, auth: { token: client.token }, ...options });
  const heard: Fields[] = [];
  socket.on('hook_notification', (notification: Fields) => heard.push(notification));
  return new Promise((connected, refused) => {
    socket.on('connect', () => connected({ socket, heard })).on('connect_error', refused);
  });
}
