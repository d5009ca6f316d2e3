// A stored group of three.
import type { Client } from './client.js';
import type { Fields } from './wire.js';

export const LINES = '/api/groups/g/messages';
export const PLAY = '/api/groups/g/play';

export async function gather(app: Client, group: Fields = {}): Promise<Fields> {
  for (const name of ['Wren', 'Otto', 'Iris']) {
    await app.create('characters', { id: name.toLowerCase(), name, personality: `${name} hums.` });
  }
  return (await app.create('groups', { id: 'g', name: 'Teahouse', character_ids: ['wren', 'otto', 'iris'], ...group })).group;
}
