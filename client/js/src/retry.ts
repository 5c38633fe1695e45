/** Which failures pass, and how long to pause before the next try. */
import { Code, type ConnectError } from '@connectrpc/connect';

/** Whether the same call may succeed later. */
export function isTransient(error: ConnectError): boolean {
  // A call that reaches a gRPC server as it shuts down gets CANCELLED.
  if ([Code.Unavailable, Code.DeadlineExceeded, Code.Canceled].includes(error.code)) return true;
  // The daemon says so of a limit that passes, such as a rate, and not of a size or a quota.
  if (error.code === Code.ResourceExhausted) return error.rawMessage.endsWith('try again');
  // Connect gives a broken connection many codes. It is the cause, or a reply cut short.
  return (
    error.cause !== undefined ||
    /^(protocol error: (missing|incomplete)|premature|http\/2 stream closed)/.test(error.rawMessage)
  );
}

/** Pauses that double up to 2 s, with jitter so that clients do not all come back at once. */
export class Backoff {
  #ceiling = 50;

  /** Resolves after the next pause, or as soon as `signal` aborts. */
  pause(signal?: AbortSignal): Promise<void> {
    const milliseconds = (this.#ceiling * (1 + Math.random())) / 2;
    this.#ceiling = Math.min(this.#ceiling * 2, 2000);
    return new Promise((resolve) => {
      if (signal?.aborted) return resolve();
      const wake = (): void => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', wake);
        resolve();
      };
      const timer = setTimeout(wake, milliseconds);
      signal?.addEventListener('abort', wake);
    });
  }
}
