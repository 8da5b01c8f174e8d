// Questions to the server. packets.py describes the answers' layout.

const ARRAYS = { f4: Float32Array, i4: Int32Array, u1: Uint8Array };
const LENGTH_BYTES = 4;

export async function ask(name, request = {}) {
  const response = await fetch(`api/${name}`, {
    method: "POST",
    headers: { "Content-Type": "application/json", "X-Navsim-Token": location.hash.slice(1) },
    body: JSON.stringify(request),
  }).catch(() => {
    throw new Error("navsim view has stopped; start it again and open the address that it prints");
  });
  if (!response.ok) throw new Error(await response.text());
  return unpack(await response.arrayBuffer());
}

function unpack(buffer) {
  const length = new DataView(buffer).getUint32(0, true);
  const text = new TextDecoder().decode(new Uint8Array(buffer, LENGTH_BYTES, length));
  return JSON.parse(text, (key, value) => {
    if (!value?.$array) return value;
    const [type, offset, count] = value.$array;
    return new ARRAYS[type](buffer, LENGTH_BYTES + length + offset, count);
  });
}

/** Asks of which only the newest counts: an overtaken one resolves to null. */
export function newestOnly(name) {
  let newest = 0;
  const call = async (request) => {
    const ticket = ++newest;
    const answer = await ask(name, request);
    return ticket === newest ? answer : null;
  };
  call.forget = () => newest++;
  return call;
}
