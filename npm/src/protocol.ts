// Requests are lines of JSON, and replies are frames. internal/bridge/protocol.go is the other side.

export enum Frame {
  Result,
  Error,
  Stdout,
  Stderr,
  Started,
  WantsInput,
}

const headerBytes = 9;

/** Gives a function that takes the child's stdout, however it is cut, and passes on each whole frame. */
export function frameReader(onFrame: (kind: Frame, id: number, payload: Buffer) => void): (chunk: Buffer) => void {
  let unread: Buffer = Buffer.alloc(0);
  return (chunk) => {
    unread = unread.length === 0 ? chunk : Buffer.concat([unread, chunk]);
    while (unread.length >= headerBytes) {
      const end = headerBytes + unread.readUInt32BE(5);
      if (unread.length < end) return;
      const frame = unread.subarray(0, end);
      unread = unread.subarray(end);
      onFrame(frame.readUInt8(0), frame.readUInt32BE(1), frame.subarray(headerBytes));
    }
  };
}
