// Files need the token, so they are fetched and never linked.

import { path, send } from "./client";

export async function fetchFile(id: string, signal?: AbortSignal): Promise<Blob> {
  return (await send("GET", path`api/files/${id}`, { signal })).blob();
}

/** A `data:` address has no origin, so a picture opened from one cannot act as this page. */
export function toDataUrl(content: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(content);
  });
}

export function save(name: string, content: BlobPart): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
