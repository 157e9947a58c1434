// Where other processes can write to a shell's output, the shell writes into two named pipes instead, and a loop
// passes on what arrives in frames. A frame is a mark that holds encoded bytes and their count. It is one write of under
// 512 bytes, which POSIX keeps whole, so whatever lies between frames is somebody else's and is dropped.
//
// A relay such as sudo's terminal cuts writes anew, and stray output can then land inside a frame. So each byte of a
// frame has its top bit set, and ASCII is dropped wherever it is. Anything else makes the count wrong, which is an error.
import { MarkReader, type Marker } from './marks.ts';
import { connectToRelay, startRelay } from './relays.ts';
import type { StreamName } from './reply.ts';

/** The mark that says that only frames count from here on. */
export const FRAMED = 'framed';

const TOP_BIT = 0x80;

/** Defines what sends standard output and descriptor 4 through frames. `dd` takes what has arrived, so output stays live. */
export function framingCode(marker: Marker): string {
  const [out, err] = ['"$__runner_pipe.1"', '"$__runner_pipe.2"'];
  return String.raw`__runner_list_frames() {
  for __runner_line in $__runner_text; do
    ${marker.print('$1 $__runner_encoding ${#__runner_line} $__runner_line')}; printf '\t'
  done
}
__runner_frame() {
  export LC_ALL=C
  IFS='
'
  while __runner_text=$(dd bs=65536 count=1 | __runner_encode) && [ -n "$__runner_text" ]; do
    __runner_text=$(__runner_list_frames "$1" | tr '\t\n\036 -~' '\n\212\236\240-\376') || exit
    for __runner_line in $__runner_text; do printf %s "$__runner_line" || exit; done
  done
}
__runner_start_framing() {
  if base64 -w 400 </dev/null >/dev/null
  then __runner_encoding=base64; __runner_encode() { exec base64 -w 400; }
  else __runner_encoding=hex; __runner_encode() { exec od -An -v -tx1; }
  fi
  mkfifo -m 600 "$__runner_pipe.1" "$__runner_pipe.2" 2>&4 || exit
  ${marker.print(FRAMED)}
  (${startRelay('__runner_frame stdout', out)}; ${startRelay('__runner_frame stderr', err)}) </dev/null 4>&-
  ${connectToRelay(1, out)}
  ${connectToRelay(4, err)}
}`;
}

export interface FrameListener {
  data(stream: StreamName, bytes: Buffer): void;
  /** A frame did not arrive as it was sent. */
  damaged(): void;
}

/** Takes a framed shell's output, chunk by chunk. */
export function frameReader(marker: Marker, listener: FrameListener): (chunk: Buffer) => void {
  const decoded: Record<StreamName, Buffer[]> = { stdout: [], stderr: [] };
  const reader = new MarkReader(marker, {
    data() {},
    mark([stream, encoding, length, ...words]) {
      const isStream = stream === 'stdout' || stream === 'stderr';
      const isWhole = words.join(' ').length === Number(length);
      if (!isStream || !isWhole || (encoding !== 'base64' && encoding !== 'hex')) listener.damaged();
      else decoded[stream].push(Buffer.from(words.join(''), encoding));
    },
  });
  return (chunk) => {
    const ours = Buffer.allocUnsafe(chunk.length);
    let size = 0;
    for (const byte of chunk) if (byte >= TOP_BIT) ours[size++] = byte - TOP_BIT;
    reader.push(ours.subarray(0, size));
    for (const stream of ['stdout', 'stderr'] as const) {
      if (decoded[stream].length > 0) listener.data(stream, Buffer.concat(decoded[stream].splice(0)));
    }
  };
}
