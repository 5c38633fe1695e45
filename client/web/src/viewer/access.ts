/** Signing in. The token stays in the origin's local storage, where every tab finds it. */
import {
  AdminService,
  Code,
  ConnectError,
  createClient,
  httpTransport,
  type Token,
  type Transport,
} from '@presentd/sdk/browser';

export const TOKEN_KEY = 'presentd.token';
/** The viewer may be served below a proxy's path. */
export const BASE_URL = new URL('.', location.href).href;

export interface Access {
  secret: string;
  transport: Transport;
  /** What the secret reaches. */
  token: Token;
}

/** `refused`: there was a token, and the daemon does not accept it. */
export type SignedOut = 'none' | 'refused';

async function check(secret: string): Promise<Access | undefined> {
  const transport = httpTransport({ baseUrl: BASE_URL, token: secret, retryMs: 10_000 });
  try {
    const { token } = await createClient(AdminService, transport).getCaller({});
    return token && { secret, transport, token };
  } catch (thrown) {
    if ([Code.Unauthenticated, Code.InvalidArgument].includes(ConnectError.from(thrown).code))
      return undefined;
    throw thrown;
  }
}

/** A stale link does not sign out someone who is signed in. Rejects if the daemon cannot say. */
export async function signIn(offered?: string): Promise<Access | SignedOut> {
  const secrets = [offered, localStorage.getItem(TOKEN_KEY)].filter((secret): secret is string =>
    Boolean(secret),
  );
  for (const secret of secrets) {
    const access = await check(secret);
    if (!access) continue;
    localStorage.setItem(TOKEN_KEY, secret);
    return access;
  }
  return secrets.length > 0 ? 'refused' : 'none';
}

export function signOut(): void {
  localStorage.removeItem(TOKEN_KEY);
  sessionStorage.clear();
}
