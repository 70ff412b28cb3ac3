// What has been typed and attached in one conversation. It outlasts a reload.

import { computed, type ReadonlySignal, type Signal, signal } from "@preact/signals";
import { api, messageOf, OWNER } from "../../api/client";
import { type Attachment, newKey } from "../../api/tools";
import type { Outgoing } from "../../api/turn";
import { stored } from "../../stored";

const MOST_FILES = 10;
const LARGEST_FILE = 20 * 1024 * 1024;

export interface Content {
  text: string;
  files: Attachment[];
  /** The Idempotency-Key of a send that may have arrived. An edit makes it another message. */
  key?: string;
}

export function outgoing(content: Content): Outgoing {
  const key = content.key ?? newKey();
  return { text: content.text.trim(), files: content.files, key, sentAt: Date.now() };
}

export function parse<T extends Content>(json: string): T | undefined {
  try {
    const content: T = JSON.parse(json);
    return typeof content.text === "string" && Array.isArray(content.files) ? content : undefined;
  } catch {
    return undefined;
  }
}

const BLANK: Content = { text: "", files: [] };

export class Draft {
  private readonly json: Signal<string>;
  readonly content: ReadonlySignal<Content>;
  readonly uploading = signal<File[]>([]);
  readonly problem = signal<string | undefined>(undefined);

  constructor(name: string | number) {
    this.json = stored(`draft.${name}`);
    this.content = computed(() => parse(this.json.value) ?? BLANK);
  }

  get isBlank(): boolean {
    return !this.content.value.text.trim() && this.content.value.files.length === 0;
  }

  edit(change: Partial<Content>): void {
    const next = { ...this.content.value, key: undefined, ...change };
    this.json.value = next.text || next.files.length > 0 ? JSON.stringify(next) : "";
  }

  take(): Content {
    const content = this.content.value;
    this.edit(BLANK);
    return content;
  }

  /** Puts back what could not be sent, ahead of anything typed since. */
  restore({ text, files, key }: Content): void {
    const since = this.content.value;
    if (this.isBlank) this.edit({ text, files, key });
    else this.edit({ text: `${text}\n${since.text}`, files: distinct([...files, ...since.files]) });
  }

  async attach(files: File[]): Promise<void> {
    this.problem.value = undefined;
    this.uploading.value = [...this.uploading.value, ...files];
    for (const file of files) {
      try {
        const added = await this.upload(file);
        this.edit({ files: distinct([...this.content.value.files, added]) });
      } catch (error) {
        const line = `“${file.name}”没有上传：${messageOf(error)}`;
        this.problem.value = [this.problem.value, line].filter(Boolean).join("\n");
      }
      this.uploading.value = this.uploading.value.filter((other) => other !== file);
    }
  }

  private async upload(file: File): Promise<Attachment> {
    if (this.content.value.files.length >= MOST_FILES) {
      throw new Error(`一条消息最多带 ${MOST_FILES} 个文件。`);
    }
    if (file.size > LARGEST_FILE) throw new Error("文件不能超过 20 MB。");
    const options = { query: { ...OWNER, name: file.name }, body: file };
    const { id, name, media_type } = await api<Attachment>("POST", "api/files", options);
    return { id, name, title: name, media_type };
  }
}

function distinct(files: Attachment[]): Attachment[] {
  return [...new Map(files.map((file) => [file.id, file])).values()];
}
