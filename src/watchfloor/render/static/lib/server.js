// Where the server is. The app may be mounted under any prefix, and this file's own address tells which.

const ROOT = new URL("../..", import.meta.url);

/** The address of a route, such as "api/status". */
export function serverUrl(route) {
  return new URL(route, ROOT);
}

/** The text at an address. It throws unless the server answers with success. */
export async function fetchText(address, options) {
  const response = await fetch(address, options);
  if (!response.ok) throw new Error(response.statusText);
  return response.text();
}
