import type { JSX } from "preact";

/** The choices of a `<select>`: the word that is shown, by the value that is sent. */
export function Options({ of }: { of: Record<string, string> }): JSX.Element {
  return (
    <>
      {Object.entries(of).map(([value, word]) => (
        <option key={value} value={value}>
          {word}
        </option>
      ))}
    </>
  );
}
