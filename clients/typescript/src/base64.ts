/** Encodes bytes without Node's Buffer, which edge runtimes lack. */
export function toBase64(bytes: Uint8Array): string {
  const step = 3 << 12; // a multiple of three, so that only the last piece is padded
  let text = "";
  for (let i = 0; i < bytes.length; i += step) {
    text += btoa(Reflect.apply(String.fromCharCode, undefined, bytes.subarray(i, i + step)));
  }
  return text;
}
