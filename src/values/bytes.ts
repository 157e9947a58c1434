import { escapeCharacter } from '../text/escapes.ts';
import { decodeUtf8 } from '../text/stray-bytes.ts';
import { Unusable } from './markers.ts';
import { reprString, toText } from './print.ts';
import { type ArithmeticOperator, PyObject, type Value } from './value.ts';

/** Python's `bytes`, from `encode` or from `!!binary`. */
export class Bytes extends PyObject {
  readonly typeName = 'bytes';

  constructor(readonly buffer: Buffer) {
    super();
  }

  repr(): string {
    const quoted = reprString(this.buffer.toString('latin1'));
    return `b${quoted.replace(/[\x80-\xff]/g, escapeCharacter)}`;
  }

  override bytes(): Buffer {
    return this.buffer;
  }

  override plain(): string {
    return this.buffer.toString();
  }

  override truthy(): boolean {
    return this.buffer.length > 0;
  }

  override equals(other: Value): boolean {
    return other instanceof Unusable ? other.raise() : this.compare(other) === 0;
  }

  override compare(other: Value): number | undefined {
    return other instanceof Bytes ? this.buffer.compare(other.buffer) : undefined;
  }

  override items(): Value[] {
    return Array.from(this.buffer, BigInt);
  }

  override operate(operator: ArithmeticOperator, other: Value): Value | undefined {
    return operator === '+' && other instanceof Bytes
      ? new Bytes(Buffer.concat([this.buffer, other.buffer]))
      : undefined;
  }
}

/** A value as a module or keyword takes it: bytes are their content, and not `b'...'`. */
export function contentOf(value: Value): string {
  return value instanceof Bytes ? decodeUtf8(value.buffer) : toText(value);
}
