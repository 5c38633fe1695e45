/** A write's promise. Its failure is never an unhandled rejection, and it knows if anyone looked. */
export class Receipt<T> extends Promise<T> {
  static override readonly [Symbol.species] = Promise;
  /** Whether it has been awaited, or given a handler. */
  observed = false;

  static of<T>(write: Promise<T>): Receipt<T> {
    const receipt = new Receipt<T>((resolve) => resolve(write));
    receipt.catch(() => {});
    receipt.observed = false;
    return receipt;
  }

  // `await`, `catch`, `finally` and `Promise.all` all come through here.
  override then<A = T, B = never>(
    fulfilled?: ((value: T) => A | PromiseLike<A>) | null,
    rejected?: ((reason: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    this.observed = true;
    return super.then(fulfilled, rejected);
  }
}
