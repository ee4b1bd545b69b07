import { once } from "node:events";
import { connect, createServer } from "node:net";

/** A TCP proxy that can be cut as a cable is: nothing passes any more, not even the end of a connection. */
export class Proxy {
  /** `{ host, port }`. */
  target;
  #isCut = false;
  #sockets = new Set();
  #server = createServer({ noDelay: true }, (socket) => this.#forward(socket));

  static async start(host, target) {
    const proxy = new Proxy();
    await once(proxy.#server.listen(0, host), "listening");
    proxy.port = proxy.#server.address().port;
    proxy.address = `${host}:${proxy.port}`;
    proxy.target = target;
    return proxy;
  }

  cut() {
    this.#isCut = true;
    for (const socket of this.#sockets) socket.unpipe().pause();
  }

  close() {
    this.#server.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  #forward(near) {
    this.#hold(near);
    if (this.#isCut) return;
    const far = this.#hold(connect({ ...this.target, noDelay: true }));
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      from.pipe(to);
      from.on("close", () => this.#isCut || to.destroySoon());
    }
  }

  #hold(socket) {
    this.#sockets.add(socket);
    return socket.on("error", () => undefined);
  }
}
