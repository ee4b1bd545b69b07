import type { ChannelOptions } from "@grpc/grpc-js";

/** The largest gRPC message on any link. Larger payloads move in chunks. */
export const MAX_GRPC_MESSAGE_BYTES = 16 * 2 ** 20;

export const FLOW_CONTROL_WINDOW_BYTES = 32 * 2 ** 20;

/**
 * An idle connection is probed after this long, well before a cloud network forgets it. This is TCP's keepalive,
 * which the kernel answers. gRPC's stays off, as it cannot tell a peer that computes from a dead one.
 */
export const KEEPALIVE_MS = 60_000;

export const SHARED_OPTIONS: ChannelOptions = {
  "grpc.max_receive_message_length": MAX_GRPC_MESSAGE_BYTES,
  "grpc.enable_channelz": 0,
};
