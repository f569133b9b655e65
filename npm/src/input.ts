import { Readable } from "node:stream";
import { mustBe, misuse } from "./shape";
import type { Call } from "./types";

type Source = NonNullable<Call["stdin"]>;

const isData = (value: unknown): value is string | Uint8Array => typeof value === "string" || value instanceof Uint8Array;

export const inputSource = mustBe("a string, bytes or a stream", (value) => isData(value) || Symbol.asyncIterator in Object(value));

const maxPieceBytes = 256 << 10;

async function* pieces(source: Source): AsyncGenerator<Uint8Array, void> {
  for await (const chunk of isData(source) ? [source] : source) {
    if (!isData(chunk)) throw misuse("stdin must give strings or bytes");
    const bytes = typeof chunk === "string" ? Buffer.from(chunk) : chunk;
    for (let at = 0; at < bytes.length; at += maxPieceBytes) yield bytes.subarray(at, at + maxPieceBytes);
  }
}

/** A call's stdin, which is read only as the command asks for it. */
export function openInput(source: Source): { next(): Promise<Uint8Array>; close(): void } {
  // A stream that fails before its first read would otherwise throw at the top. That read reports the error.
  if (source instanceof Readable) source.on("error", () => {});
  const iterator = pieces(source);
  return {
    next: async () => (await iterator.next()).value ?? new Uint8Array(),
    close() {
      if (source instanceof Readable) source.destroy();
      iterator.return().catch(() => {});
    },
  };
}
