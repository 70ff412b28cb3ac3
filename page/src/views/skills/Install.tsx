import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { api } from "../../api/client";
import { Dialog } from "../../ui/Dialog";
import { Field, Form, type Values } from "../../ui/Form";
import { SkillFacts } from "./SkillFacts";
import { KINDS, type Skill } from "./skill";

interface Preview {
  skill: Skill;
  files: string[];
  digest: string;
  replaces: string | null;
}

type Source = File | { url: string };

function offer(source: Source, query: { dry_run: true } | { digest: string }): Promise<Preview> {
  const filename = source instanceof File ? source.name : undefined;
  return api("POST", "api/skills", { body: source, query: { ...query, filename } });
}

/** Shows what a skill would do, and then installs exactly that. */
export function Install(props: { onClose: () => void; onInstalled: () => void }): JSX.Element {
  const [seen, setSeen] = useState<Preview & { source: Source }>();
  const preview = async ({ url }: Values, form: HTMLFormElement): Promise<void> => {
    const file = form.querySelector<HTMLInputElement>("[type=file]")?.files?.[0];
    const source = url ? { url } : file;
    if (!source || (url && file)) throw new Error("请填写网址，或选择一个文件，二者取其一。");
    setSeen({ ...(await offer(source, { dry_run: true })), source });
  };
  return (
    <Dialog title="安装技能" onClose={props.onClose}>
      <div hidden={seen !== undefined}>
        <Form verb="预览" action={preview} onCancel={props.onClose}>
          <Field label="网址" hint="GitHub 上的文件夹，或 zip、YAML、Python 文件的地址。">
            <input name="url" type="url" placeholder="https://" />
          </Field>
          <Field label="或选择文件" hint="zip、SKILL.md、YAML 或 Python 文件，不超过 20 MiB。">
            <input type="file" accept=".zip,.md,.yaml,.yml,.py" />
          </Field>
        </Form>
      </div>
      {seen && (
        <Form
          verb="信任并安装"
          action={() => offer(seen.source, { digest: seen.digest }).then(props.onInstalled)}
          onCancel={() => setSeen(undefined)}
        >
          <div class="row">
            <h3>{seen.skill.name}</h3>
            {seen.skill.kind && <span class="tag">{KINDS[seen.skill.kind]}</span>}
            {seen.replaces && <span class="tag warning">将取代同名的技能</span>}
          </div>
          <SkillFacts skill={seen.skill} files={seen.files} />
          <p class="notice problem">
            只安装你信任的技能。它的说明会影响所有用户的对话，它的请求会带上所读取的变量，它的脚本以服务器的身份运行，能接触所有人的数据和密钥。
          </p>
        </Form>
      )}
    </Dialog>
  );
}
