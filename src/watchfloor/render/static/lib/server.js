// Where the server is. The app may be mounted under any prefix, and this file's own address tells which.

const ROOT = new URL("../..", import.meta.url);

/** The address of a route, such as "api/status". */
export function serverUrl(route) {
  return new URL(route, ROOT);
}
