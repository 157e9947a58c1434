// Python's `timedelta`.
import { RunnerError } from '../errors/error.ts';
import { pad } from '../text/time-format.ts';
import { Callable } from './callable.ts';
import { type ArithmeticOperator, PyObject, type Value } from './value.ts';

export const SECOND = 1_000_000n;
export const DAY = 86_400n * SECOND;

export function floorDivide(left: bigint, right: bigint): bigint {
  if (right === 0n) throw new RunnerError('division-by-zero', 'division by zero');
  return left / right - (left % right !== 0n && left < 0n !== right < 0n ? 1n : 0n);
}

export class TimeDelta extends PyObject {
  readonly typeName = 'timedelta';

  constructor(readonly microseconds: bigint) {
    super();
  }

  private parts(): { days: bigint; seconds: bigint; microseconds: bigint } {
    const days = floorDivide(this.microseconds, DAY);
    const rest = this.microseconds - days * DAY;
    return { days, seconds: rest / SECOND, microseconds: rest % SECOND };
  }

  repr(): string {
    const fields = Object.entries(this.parts()).filter(([, amount]) => amount !== 0n);
    return `datetime.timedelta(${fields.map(([name, amount]) => `${name}=${amount}`).join(', ') || 0})`;
  }

  override text(): string {
    const { days, seconds, microseconds } = this.parts();
    const clock = `${seconds / 3600n}:${pad(Number(seconds / 60n) % 60, 2)}:${pad(Number(seconds) % 60, 2)}`;
    const prefix = days === 0n ? '' : `${days} ${days === 1n || days === -1n ? 'day' : 'days'}, `;
    return prefix + clock + (microseconds === 0n ? '' : `.${pad(Number(microseconds), 6)}`);
  }

  override truthy(): boolean {
    return this.microseconds !== 0n;
  }

  override equals(other: Value): boolean {
    return this.compare(other) === 0;
  }

  override compare(other: Value): number | undefined {
    return other instanceof TimeDelta ? Number(this.microseconds - other.microseconds) : undefined;
  }

  override member(name: string): Value | undefined {
    if (name === 'total_seconds') return new Callable(name, () => Number(this.microseconds) / 1e6);
    return name === 'days' || name === 'seconds' || name === 'microseconds' ? this.parts()[name] : undefined;
  }

  override operate(operator: ArithmeticOperator, other: Value, reflected: boolean): Value | undefined {
    const own = this.microseconds;
    if (other instanceof TimeDelta) {
      return reflected ? between(operator, other.microseconds, own) : between(operator, own, other.microseconds);
    }
    if (typeof other !== 'bigint' && typeof other !== 'number') return undefined;
    if (operator === '*') return typeof other === 'bigint' ? new TimeDelta(own * other) : nearest(Number(own) * other);
    if (reflected) return undefined;
    if (operator === '/') return nearest(Number(own) / Number(other));
    return operator === '//' && typeof other === 'bigint' ? new TimeDelta(floorDivide(own, other)) : undefined;
  }
}

function between(operator: ArithmeticOperator, left: bigint, right: bigint): Value | undefined {
  if (operator === '+') return new TimeDelta(left + right);
  if (operator === '-') return new TimeDelta(left - right);
  if (operator === '*' || operator === '**') return undefined;
  const quotient = floorDivide(left, right);
  if (operator === '%') return new TimeDelta(left - quotient * right);
  return operator === '//' ? quotient : Number(left) / Number(right);
}

/** Rounds half to even. */
function nearest(microseconds: number): TimeDelta {
  if (!Number.isFinite(microseconds)) throw new RunnerError('value-error', 'this duration is not finite');
  const rounded = Math.round(microseconds);
  return new TimeDelta(BigInt(rounded - microseconds === 0.5 && rounded % 2 !== 0 ? rounded - 1 : rounded));
}
