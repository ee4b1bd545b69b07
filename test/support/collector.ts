// An OTLP/HTTP receiver on loopback.
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";

/** All that a clean job prints on standard error when it is traced. */
export const ONLY_TRACE_ID = expect.stringMatching(/^rankwire: trace ID [0-9a-f]{32}\n$/);

function plain(attributes = []) {
  const valueOf = (value) =>
    value.intValue === undefined ? Object.values(value)[0] : Number(value.intValue);
  return Object.fromEntries(attributes.map(({ key, value }) => [key, valueOf(value)]));
}

function spansOf(body: Buffer) {
  return JSON.parse(body.toString()).resourceSpans.flatMap(({ resource, scopeSpans }) =>
    scopeSpans
      .flatMap(({ spans }) => spans)
      .map((span) => ({
        ...span,
        service: plain(resource.attributes)["service.name"],
        resource: plain(resource.attributes),
        attributes: plain(span.attributes),
        ms: Number(BigInt(span.endTimeUnixNano) - BigInt(span.startTimeUnixNano)) / 1e6,
      })),
  );
}

/** Runs `use` beside a collector. With `status` undefined it takes requests and never answers. */
export async function withCollector(use, { status }: { status?: number } = { status: 200 }) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = await buffer(request).catch(() => undefined);
    if (body) requests.push({ path: request.url, headers: request.headers, body });
    if (status !== undefined) response.writeHead(status).end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${(server.address() as { port: number }).port}`;
  const spans = () =>
    requests.filter(({ path }) => path === "/v1/traces").flatMap(({ body }) => spansOf(body));
  try {
    return await use({
      url,
      env: { OTEL_EXPORTER_OTLP_ENDPOINT: url, OTEL_EXPORTER_OTLP_PROTOCOL: "http/json" },
      requests,
      spans,
      named: (name: string) => spans().filter((span) => span.name === name),
      parentOf: (child) => spans().find(({ spanId }) => spanId === child.parentSpanId),
      text: () => Buffer.concat(requests.map(({ body }) => body)).toString(),
    });
  } finally {
    server.close();
    server.closeAllConnections();
  }
}
