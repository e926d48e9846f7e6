import { Intrinsics, type JSValueHandle, QuickJS } from "quickjs-wasi";
import { type Inside, type Outside, prelude } from "./prelude.js";

const STACK_BYTES = 256 * 1024;
/** Free memory that a machine starts with, so that a small script leaves it the same size. */
const SPARE_BYTES = 512 * 1024;
const [SUCCESS, BAD_FILE] = [0, 8];

/** The script that a machine runs now, as the machine sees it. */
export type Tenant = {
  readonly now: number;
  readonly mustStop: boolean;
  hear(name: keyof Outside, first: string | undefined, second: string | undefined): void;
  noteRejection(promise: JSValueHandle, reason: JSValueHandle, isHandled: boolean): void;
};

/** QuickJS with the prelude run, in a WebAssembly instance. It is given a clock, and no other way to reach the system. */
export class Machine {
  vm!: QuickJS;
  tenant: Tenant | undefined;
  #inside!: JSValueHandle;
  #memory!: WebAssembly.Memory;
  #unusedMemory!: Uint8Array;

  private constructor(readonly memoryBytes: number) {}

  static async create(wasm: WebAssembly.Module, memoryBytes: number): Promise<Machine> {
    const machine = new Machine(memoryBytes);
    machine.vm = await QuickJS.create({
      wasm,
      wasi(memory) {
        machine.#memory = memory;
        return {
          clock_time_get: (_clock: number, _precision: bigint, address: number) => machine.#tellTime(address),
          fd_write: () => BAD_FILE,
        };
      },
      // A weak reference would show when garbage is collected, which need not be the same in a replay.
      intrinsics: Intrinsics.ALL & ~Intrinsics.WEAK_REF,
      timezoneOffset: 0,
      memoryLimit: memoryBytes,
      maxStackSize: STACK_BYTES,
      interruptHandler: () => machine.tenant?.mustStop === true,
      onUnhandledRejection: (promise, reason, isHandled) => machine.tenant?.noteRejection(promise, reason, isHandled),
    });
    machine.#furnish();
    return machine;
  }

  /**
   * Writes over every byte of the memory, which holds all of QuickJS's state, so that nothing of the last script is
   * left. That costs a fraction of a new instance. Gives `false` if the memory has grown, since it cannot shrink.
   */
  reset(): boolean {
    const memory = new Uint8Array(this.#memory.buffer);
    if (memory.length !== this.#unusedMemory.length) return false;
    memory.set(this.#unusedMemory);
    return true;
  }

  /** Calls a function of the prelude, and gives what it returned as text. It disposes of the arguments. */
  enter(name: keyof Inside, ...given: JSValueHandle[]): string {
    const { vm } = this;
    const returned = this.#inside.getProp(name).consume((method) => vm.callFunction(method, vm.undefined, ...given));
    for (const handle of given) handle.dispose();
    return returned.consume(String);
  }

  #furnish(): void {
    const { vm } = this;
    const outside = vm.newObject();
    for (const name of ["call", "log", "returned", "threw"] as const) {
      const relay = vm.newFunction(name, (...given) => {
        const [first, second] = given.map((each) => (each.isUndefined ? undefined : each.toString()));
        this.tenant?.hear(name, first, second);
        return vm.undefined;
      });
      outside.setProp(name, relay);
    }
    this.#inside = vm.callFunction(vm.evalCode(`(${String(prelude)})`, "prelude"), vm.undefined, outside);
    vm.evalCode(`new ArrayBuffer(${SPARE_BYTES})`).dispose();
    // `vm` makes these handles at first use and keeps them, so they must be in the memory that `reset` puts back.
    for (const kept of [vm.global, vm.undefined, vm.null, vm.true, vm.false]) kept.dispose();
    this.#unusedMemory = new Uint8Array(this.#memory.buffer).slice();
  }

  #tellTime(address: number): number {
    new DataView(this.#memory.buffer).setBigUint64(address, BigInt(this.tenant?.now ?? 0) * 1_000_000n, true);
    return SUCCESS;
  }
}
