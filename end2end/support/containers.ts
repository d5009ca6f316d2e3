// Builds the files that character cards travel in.
import { crc32, deflateRawSync, deflateSync } from 'node:zlib';

const bytes = (...parts: (string | number[] | Buffer)[]): Buffer => Buffer.concat(parts.map((part) => Buffer.from(part)));
const le16 = (value: number): number[] => [value & 255, (value >>> 8) & 255];
const le32 = (value: number): number[] => [...le16(value), ...le16(value >>> 16)];
const be32 = (value: number): number[] => le32(value).reverse();

function chunk(type: string, data: Buffer): Buffer {
  return bytes(be32(data.length), type, data, be32(crc32(bytes(type, data))));
}

/** A PNG text chunk that holds this card in base64, or these bytes as they are. */
export function textChunk(type: 'tEXt' | 'zTXt' | 'iTXt', keyword: string, card: unknown): Buffer {
  const text = Buffer.isBuffer(card) ? card : btoa(bytes(typeof card === 'string' ? card : JSON.stringify(card)).toString('latin1'));
  const body = { tEXt: bytes(text), zTXt: bytes([0], deflateSync(text)), iTXt: bytes([1, 0, 0, 0], deflateSync(text)) };
  return chunk(type, bytes(keyword, [0], body[type]));
}

/** One grey pixel, with these chunks before and after it. */
export function png(before: Buffer[], after: Buffer[] = []): Buffer {
  const header = chunk('IHDR', bytes(be32(1), be32(1), [8, 0, 0, 0, 0]));
  const pixel = chunk('IDAT', deflateSync(bytes([0, 128])));
  return bytes([0x89], 'PNG\r\n\x1a\n', header, ...before, pixel, ...after, chunk('IEND', bytes()));
}

export function zip(files: Record<string, string | Buffer>): Buffer {
  let [body, directory] = [bytes(), bytes()];
  for (const [name, content] of Object.entries(files)) {
    const [plain, packed] = [bytes(content), deflateRawSync(content)];
    const sizes = [...le32(crc32(plain)), ...le32(packed.length), ...le32(plain.length), ...le32(name.length)];
    const header = [20, 0, 0, 0, 8, 0, 0, 0, 33, 0, ...sizes];
    directory = bytes(directory, 'PK\x01\x02', [20, 0], header, Buffer.alloc(10), le32(body.length), name);
    body = bytes(body, 'PK\x03\x04', header, name, packed);
  }
  const entries = le16(Object.keys(files).length);
  const end = bytes('PK\x05\x06', le32(0), entries, entries, le32(directory.length), le32(body.length), le16(0));
  return bytes(body, directory, end);
}
