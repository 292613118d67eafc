// Runs a bundle through its own loader. Reads and writes lists of { shape, data } as JSON, with the data in base64.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const model = await (await import(pathToFileURL(process.argv[2]))).load();
const feeds = JSON.parse(readFileSync(0)).map(({ shape, data }, i) => {
  const { name, array } = model.inputs[i];
  return [name, { shape, data: new globalThis[array](new Uint8Array(Buffer.from(data, "base64")).buffer) }];
});
// The first run leaves its own garbage in the memory.
model.run(Object.fromEntries(feeds));
const results = model.run(Object.fromEntries(feeds));
const encoded = ({ shape, data }) => ({ shape, data: Buffer.from(data.buffer).toString("base64") });
console.log(JSON.stringify(model.outputs.map(({ name }) => encoded(results[name]))));
