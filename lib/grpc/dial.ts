import { isIP } from "node:net";
import { checkServerIdentity } from "node:tls";
import { ChannelCredentials, type ChannelOptions, type Client, Metadata } from "@grpc/grpc-js";
import { type Access, authorization } from "./access";
import { FLOW_CONTROL_WINDOW_BYTES, SHARED_OPTIONS } from "./options";
import { readTlsFiles } from "./tls";

const CHANNEL_OPTIONS: ChannelOptions = {
  ...SHARED_OPTIONS,
  "grpc-node.flow_control_window": FLOW_CONTROL_WINDOW_BYTES,
  // http_proxy would capture even 127.0.0.1.
  "grpc.enable_http_proxy": 0,
  // With a retry buffer, a write's callback fires before the data is sent.
  "grpc.enable_retries": 0,
  "grpc.per_rpc_retry_buffer_size": 0,
  // Ranks that share a process must not share connections, or one's close would be invisible.
  "grpc.use_local_subchannel_pool": 1,
  // Services start in any order, and the defaults would wait up to 30 s and 120 s to look again.
  "grpc.dns_min_time_between_resolutions_ms": 500,
  "grpc.initial_reconnect_backoff_ms": 100,
  "grpc.max_reconnect_backoff_ms": 1000,
  "grpc.service_config_disable_resolution": 1,
};

/** grpc-js always indicates a server name in the TLS handshake, and Node 26 refuses an IP address as one. */
const NAME_FOR_IP_ADDRESS = "ip-address.invalid";

type ClientClass<C> = new (address: string, credentials: ChannelCredentials, options: ChannelOptions) => C;

export function callMetadata(access: Access): Metadata {
  const metadata = new Metadata();
  const header = authorization(access);
  if (header !== undefined) metadata.set("authorization", header);
  return metadata;
}

/** With `ipAddress`, the server's certificate must hold that, in place of the name that the handshake indicates. */
function channelCredentials(access: Access, ipAddress?: string): ChannelCredentials {
  const files = readTlsFiles(access);
  return files
    ? ChannelCredentials.createSsl(files.ca, files.key, files.cert, {
        checkServerIdentity: (indicated, certificate) =>
          checkServerIdentity(ipAddress ?? indicated, certificate),
      })
    : ChannelCredentials.createInsecure();
}

/** A client with our channel settings. Pass `callMetadata(access)` with each of its calls. */
export function dial<C extends Client>(Client: ClientClass<C>, address: string, access: Access): C {
  const name = access.tlsServerName;
  const naming =
    name === undefined ? {} : { "grpc.ssl_target_name_override": name, "grpc.default_authority": name };
  const options = { ...CHANNEL_OPTIONS, ...naming };
  const host = name ?? address.replace(/^\[|\]?:\d+$/g, "");
  if (isIP(host) === 0) return new Client(address, channelCredentials(access), options);
  return new Client(address, channelCredentials(access, host), {
    ...options,
    "grpc.ssl_target_name_override": NAME_FOR_IP_ADDRESS,
  });
}
