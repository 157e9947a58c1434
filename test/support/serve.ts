import { createServer, type RequestListener } from 'node:http';
import { afterAll } from 'vitest';
import { listen, type WebServer } from './web-server.ts';

const servers: WebServer[] = [];

afterAll(() => servers.splice(0).forEach((server) => server.close()));

/** Starts a web server, and gives its URL. It stops when the test file ends. */
export async function serve(listener: RequestListener, address = '127.0.0.1'): Promise<string> {
  const server = await listen(createServer(listener), address, 'http');
  servers.push(server);
  return server.url;
}
