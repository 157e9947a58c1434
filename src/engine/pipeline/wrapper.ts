// The shape of a wrapper, and how wrappers are joined. `chain.ts` has the list.

/** The rest of the chain. A wrapper may call it once, several times or not at all. */
export type Next<Input, Output> = (input: Input) => Promise<Output>;

/** A list of wrappers, outermost first. Each may pass more inward than it was given, and the types check their order. */
export class Chain<First, Final, Input, Output> {
  private constructor(readonly around: (innermost: Next<Input, Output>) => Next<First, Final>) {}

  static of<Input, Output>(): Chain<Input, Output, Input, Output> {
    return new Chain((innermost) => innermost);
  }

  use<Inner, InnerOutput>(
    wrapper: (input: Input, next: Next<Inner, InnerOutput>) => Promise<Output>,
  ): Chain<First, Final, Inner, InnerOutput> {
    return new Chain((next) => this.around((input) => wrapper(input, next)));
  }
}
