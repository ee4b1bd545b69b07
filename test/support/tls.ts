import { execFileSync } from "node:child_process";
import { join } from "node:path";

/** A self-signed certificate for `subject`, which is its own authority. It needs openssl. */
export function tlsIdentity(folder: string, name: string, subject = "DNS:rankwire") {
  const [tlsCert, tlsKey] = [join(folder, `${name}.crt`), join(folder, `${name}.key`)];
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -addext subjectAltName=${subject}`;
  execFileSync(
    "openssl",
    [...request.split(" "), "-subj", `/CN=${name}`, "-out", tlsCert, "-keyout", tlsKey],
    {
      stdio: "ignore",
    },
  );
  return { tlsCert, tlsKey, tlsCa: tlsCert, tlsServerName: "rankwire" };
}
