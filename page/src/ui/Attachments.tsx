import type { JSX } from "preact";
import { fetchFile, save, toDataUrl } from "../api/files";
import { useAction, useLoad } from "../api/hooks";
import type { Attachment } from "../api/tools";
import { Icon } from "./Icon";
import { Loaded, Problem } from "./States";

/** Pictures in place, and every file as a download. */
export function Attachments({ files }: { files: Attachment[] | undefined }): JSX.Element {
  return (
    <>
      {files?.map((file) => (
        <div key={file.id} class="attachment">
          {file.media_type.startsWith("image/") && <Picture file={file} />}
          <Download file={file} />
        </div>
      ))}
    </>
  );
}

function Picture({ file }: { file: Attachment }): JSX.Element {
  const source = useLoad((signal) => fetchFile(file.id, signal).then(toDataUrl), file.id);
  return <Loaded from={source}>{(src) => <img src={src} alt={file.title || file.name} />}</Loaded>;
}

function Download({ file }: { file: Attachment }): JSX.Element {
  const { run, busy, error } = useAction();
  const download = (): Promise<void> => run(async () => save(file.name, await fetchFile(file.id)));
  return (
    <>
      <button type="button" class="small" aria-busy={busy} onClick={download}>
        <Icon name="download" />
        {file.name}
      </button>
      <Problem text={error} />
    </>
  );
}
