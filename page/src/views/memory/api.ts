import { ApiError, api } from "../../api/client";

export interface Notes {
  content: string;
  revision: string;
}

export interface Memory extends Notes {
  id: number;
  category: string | null;
  updated_at: string;
  superseded_by: number | null;
}

export interface Book {
  notes: Notes;
  memories: Memory[];
}

export function loadBook(q = "", signal?: AbortSignal): Promise<Book> {
  return api("GET", "api/memory", { query: { q }, signal });
}

export function isConflict(error: unknown): boolean {
  return error instanceof ApiError && error.status === 409;
}
