// A scripted OpenAI-compatible model.
import type { ServerResponse } from 'node:http';
import { answers, Peer, type Script } from './peer.js';
import type { Fields } from './wire.js';

export type ChatRequest = Fields & { messages: (Fields & { role: string; content: unknown })[]; stream?: boolean };

const HEAD = { id: 'chatcmpl-1', created: 1, model: 'scripted' };

export class Model extends Peer {
  override script = says('Hello ', 'there.');

  /** The bodies of the requests so far. */
  get sent(): ChatRequest[] {
    return this.requests.filter(({ body }) => body).map(({ body }) => JSON.parse(body) as ChatRequest);
  }

  get last(): ChatRequest {
    return this.sent[this.sent.length - 1];
  }

  /** The latest request's messages as one text to search. */
  get prompt(): string {
    return JSON.stringify(this.last.messages);
  }
}

/** A script that replies with these pieces of text: joined, or one a chunk when asked for a stream. */
export function says(...pieces: string[]): Script {
  return ends('stop', ...pieces);
}

/** A script that answers `Reply 1.`, `Reply 2.` and so on, so that no two replies are alike. */
export function numbered(): Script {
  let replies = 0;
  return (response, request) => says('Reply ', `${request.body ? ++replies : 0}.`)(response, request);
}

/** Like `says`, with this finish reason. */
export function ends(reason: string, ...pieces: string[]): Script {
  return (response, request) => {
    if (request.path.endsWith('/models')) {
      return answers(200, { object: 'list', data: [{ id: HEAD.model, object: 'model' }] })(response, request);
    }
    if (!(JSON.parse(request.body) as ChatRequest).stream) {
      return answers(200, completion({ content: pieces.join('') }, reason))(response, request);
    }
    stream(response).end(pieces.map((content) => chunk({ content })).join('') + chunk({}, reason) + DONE);
  };
}

export function completion(message: Fields, finish_reason = 'stop'): Fields {
  const choice = { index: 0, message: { role: 'assistant', ...message }, finish_reason };
  return { ...HEAD, object: 'chat.completion', choices: [choice] };
}

/** One server-sent event that carries this delta. */
export function chunk(delta: Fields, finish_reason: string | null = null, more: Fields = {}): string {
  const body = { ...HEAD, object: 'chat.completion.chunk', choices: [{ index: 0, delta, finish_reason }], ...more };
  return `data: ${JSON.stringify(body)}\n\n`;
}

export const DONE = 'data: [DONE]\n\n';
export const END = chunk({}, 'stop') + DONE;

/** Begins an event stream. */
export function stream(response: ServerResponse): ServerResponse {
  return response.writeHead(200, { 'content-type': 'text/event-stream' });
}
