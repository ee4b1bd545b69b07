// An HTTP server that draws the Mandelbrot set on a pool of warm ranks. It is plain Node, and no rank itself.
//
//   node examples/server/main.mjs [PORT]
//   curl -o set.pgm 'http://127.0.0.1:8080/?width=800'
import { createServer } from "node:http";
import { availableParallelism } from "node:os";
// In a project that has installed the package, this is "rankwire".
import { createPool } from "../../dist/rankwire.js";

const pool = await createPool(new URL("mandelbrot.ts", import.meta.url), { size: availableParallelism() });

const server = createServer(async (request, response) => {
  const width = Number(new URLSearchParams(request.url.split("?")[1]).get("width") ?? 800);
  if (!Number.isInteger(width) || width < 1 || width > 8192)
    return response.writeHead(400).end("width must be a whole number from 1 to 8192\n");
  // Nobody computes for a client that has hung up.
  const hungUp = new AbortController();
  response.on("close", () => hungUp.abort());
  try {
    const { results } = await pool.run({ width }, { signal: hungUp.signal });
    response
      .writeHead(200, { "content-type": "image/x-portable-graymap" })
      .write(`P5 ${width} ${width} 255\n`);
    for (const rows of results) response.write(rows);
    response.end();
  } catch (error) {
    response.writeHead(error.code === "MPI_ERR_NO_MEM" ? 503 : 500).end(`${error.message}\n`);
  }
});
server.listen(Number(process.argv[2] ?? 8080), "127.0.0.1", () =>
  console.log(`listening on http://127.0.0.1:${server.address().port}`),
);
