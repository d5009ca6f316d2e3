// A scripted model as the helper, and the actions that use models.
import type { Client } from './client.js';
import type { Model } from './model.js';
import type { Script } from './peer.js';
import type { Fields } from './wire.js';

export async function useHelper(app: Client, helper: Model, script: Script, fields: Fields = {}): Promise<void> {
  helper.script = script;
  await app.create('models', { id: 'helper', url: `${helper.url}/v1`, model: 'small', ...fields });
  await app.put('/api/settings', { helper_model_id: 'helper' });
}

/** A script that holds each request until `release` is called, and then answers as `script` does. */
export function held(script: Script): { script: Script; release: () => void } {
  let release = (): void => undefined;
  const released = new Promise<void>((resolve) => (release = resolve));
  return { script: (response, request) => released.then(() => script(response, request)), release };
}

export const speak = (instruction: string): Fields => ({ type: 'speak', instruction });
export const sayAloud = (content: string): Fields => ({ type: 'say', content });
