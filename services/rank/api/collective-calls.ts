import { Messenger } from "./messenger";

/** A communicator's collectives. */
export class CollectiveCalls extends Messenger {}
