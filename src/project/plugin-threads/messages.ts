// What the main thread and a plugin's thread say to each other. Each may be in synchronous code, so neither waits for events.
import { receiveMessageOnPort, type MessagePort } from 'node:worker_threads';
import { messageOf, RunnerError } from '../../errors/error.ts';
import type { Plain } from '../../sdk/data.ts';
import { Dict, PyObject, type Value } from '../../values/value.ts';
import { toYaml } from '../../values/yaml/dump.ts';
import { parseYaml } from '../../values/yaml/load.ts';

/** Without `call`, it asks for the names and kinds of the file's plugins. */
export interface Request {
  readonly path: string;
  readonly call?: { readonly name: string; readonly args: Plain[]; readonly options: Record<string, Plain> };
}

/** Only a `RunnerError` has a `code`. */
export interface Failure {
  readonly message: string;
  readonly stack?: string | undefined;
  readonly code?: string | undefined;
  readonly hint?: string | undefined;
}

export type Answer = ({ readonly value: unknown } | { readonly failure: Failure }) & {
  /** What the thread has printed since its last call. */
  readonly printed?: string | undefined;
};

/** A plugin reads a variable. */
export interface Question {
  readonly variable: string;
}

/** Each has one number in memory that both threads share. The first two count the messages that were sent. */
export interface Link {
  readonly port: MessagePort;
  readonly requests: Int32Array;
  readonly replies: Int32Array;
  /** Linux's number for the thread. */
  readonly task: Int32Array;
}

export function send(port: MessagePort, count: Int32Array, message: Request | Answer | Question): void {
  port.postMessage(message);
  Atomics.add(count, 0, 1);
  Atomics.notify(count, 0);
}

export function receive(port: MessagePort, count: Int32Array, milliseconds: number): unknown {
  const seen = Atomics.load(count, 0);
  const early = receiveMessageOnPort(port);
  if (!early) Atomics.wait(count, 0, seen, milliseconds);
  return (early ?? receiveMessageOnPort(port))?.message;
}

export function failureOf(error: unknown): Failure {
  const { code, hint } = error instanceof RunnerError ? error : {};
  return { message: messageOf(error), stack: error instanceof Error ? error.stack : undefined, code, hint };
}

/** A message keeps no classes. A plugin can make a date or its kin only from YAML, so that is how one travels. */
export function pack(value: Value): unknown {
  if (Array.isArray(value)) return value.map(pack);
  if (value instanceof Dict) return new Map(value.entries().map(([key, item]) => [pack(key), pack(item)]));
  return value instanceof PyObject ? { yaml: toYaml(value, {}) } : value;
}

export function unpack(packed: unknown): Value {
  if (Array.isArray(packed)) return packed.map(unpack);
  if (packed instanceof Map) return new Dict(Array.from(packed, ([key, item]) => [unpack(key), unpack(item)]));
  if (typeof packed !== 'object' || packed === null) return packed as Value;
  return parseYaml({ path: "a plugin's result", text: (packed as { yaml: string }).yaml });
}
