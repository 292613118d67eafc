// Runs a C program that was compiled for WASI, on this process's standard streams.
import { readFileSync } from "node:fs";
import { WASI } from "node:wasi";

const wasi = new WASI({ version: "preview1", returnOnExit: true });
const imports = { wasi_snapshot_preview1: wasi.wasiImport };
process.exitCode = wasi.start((await WebAssembly.instantiate(readFileSync(process.argv[2]), imports)).instance);
