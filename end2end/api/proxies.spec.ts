// Calls to a model through a proxy. The model's name is under `.localhost`, and only the proxy knows its port.
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { expect, test } from '../support/fixtures.js';
import { Gateway } from '../support/gateway.js';

const MODEL = { CUECARD_LLM_URL: 'http://model.localhost/v1', CUECARD_LLM_MODEL: 'scripted' };

const next = async (socket: Socket): Promise<Buffer> => ((await once(socket, 'data')) as [Buffer])[0];

/** A SOCKS 5 proxy that notes the name which it is asked for, and connects every client to this URL. */
async function socks(target: string): Promise<{ port: number; names: string[]; stop: () => void }> {
  const names: string[] = [];
  async function serve(client: Socket): Promise<void> {
    await next(client);
    client.write(Buffer.of(5, 0));
    const request = await next(client);
    names.push(request.subarray(5, 5 + request[4]).toString());
    client.write(Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
    client.pipe(connect(Number(new URL(target).port), '127.0.0.1').on('error', () => client.destroy())).pipe(client);
  }
  const server = createServer((client) => void serve(client.on('error', () => undefined)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { port: (server.address() as AddressInfo).port, names, stop: () => server.close() };
}

test('an HTTP proxy carries calls to a model, but not to one on this machine', async ({ install, spare, receiver }) => {
  receiver.script = spare.script;
  const app = await (await install({ ...MODEL, HTTP_PROXY: receiver.url.replace('//', '//me:secret@') })).start();
  expect(await new Gateway(app).hear('Hi')).toBe('Hello there.');
  await app.put('/api/settings', { llm_url: `${spare.url}/v1` });
  await new Gateway(app).ask('Hi');
  expect(spare.requests).toHaveLength(1);
  expect(receiver.requests).toMatchObject([
    { path: `${MODEL.CUECARD_LLM_URL}/chat/completions`, headers: { 'proxy-authorization': `Basic ${btoa('me:secret')}` } },
  ]);
});

test('a SOCKS proxy carries calls to a model', async ({ install, spare }) => {
  const proxy = await socks(spare.url);
  const app = await (await install({ ...MODEL, ALL_PROXY: `socks5h://127.0.0.1:${proxy.port}` })).start();
  const reply = await new Gateway(app).hear('Hi').finally(proxy.stop);
  expect([reply, proxy.names]).toEqual(['Hello there.', ['model.localhost']]);
});
