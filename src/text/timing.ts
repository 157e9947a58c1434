// Times as Python prints them, which is how playbooks expect them.

/** Local time: `2026-03-01 09:30:00.250000`. */
export function timestamp(time: Date): string {
  const local = new Date(time.getTime() - time.getTimezoneOffset() * 60_000);
  return local.toISOString().replace('T', ' ').replace('Z', '000');
}

/** The fields `start`, `end` and `delta`, as `command` reports them. */
export function timing(start: Date, end: Date): { start: string; end: string; delta: string } {
  const passed = Math.max(0, end.getTime() - start.getTime());
  const delta = `${Math.floor(passed / 3_600_000)}${new Date(passed).toISOString().slice(13, 23)}000`;
  return { start: timestamp(start), end: timestamp(end), delta };
}
