// Health and reflection. They take a while to load, so only the commands that run a lasting service import this.
import { BinaryReader } from "@bufbuild/protobuf/wire";
import type { ServiceDefinition, UntypedServiceImplementation } from "@grpc/grpc-js";
import type { PackageDefinition } from "@grpc/proto-loader";
import { ReflectionService } from "@grpc/reflection";
import { HealthImplementation } from "grpc-health-check";
import { DESCRIPTOR_SET_BASE64 } from "../../proto/generated/descriptors";
import type { Service } from "./server";

/** The health name that is SERVING for as long as the process answers. */
const LIVENESS = "liveness";

export interface StandardServices {
  readonly services: readonly Service[];
  /** Sets the health of the whole server, and of the service by its name. */
  setReady(isReady: boolean): void;
}

/** Both libraries want to add themselves to a server, which would pass by the check of the token. */
function servicesOf(library: Pick<ReflectionService, "addToServer">, isPublic: boolean): Service[] {
  const services: Service[] = [];
  library.addToServer({
    addService: (definition: ServiceDefinition, implementation: UntypedServiceImplementation) =>
      void services.push({ definition, implementation, isPublic }),
  });
  return services;
}

/** The compiler's own descriptors, as a runtime loader's lack comments and misname the entries of maps. */
function descriptors(): PackageDefinition {
  const files: Uint8Array[] = [];
  for (const set = new BinaryReader(Buffer.from(DESCRIPTOR_SET_BASE64, "base64")); set.pos < set.len;) {
    set.tag();
    files.push(set.bytes());
  }
  // Of a package's entries, the library reads this field alone.
  return { all: { fileDescriptorProtos: files } } as unknown as PackageDefinition;
}

/** `name` is the full name of the one service that the server is for. */
export function standardServices(name: string, isReady = true): StandardServices {
  const health = new HealthImplementation({ [LIVENESS]: "SERVING" });
  const reflection = new ReflectionService(descriptors(), { services: [name, "grpc.health.v1.Health"] });
  const setReady = (ready: boolean): void => {
    for (const service of ["", name]) health.setStatus(service, ready ? "SERVING" : "NOT_SERVING");
  };
  setReady(isReady);
  return { services: [...servicesOf(health, true), ...servicesOf(reflection, false)], setReady };
}
