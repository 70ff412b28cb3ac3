import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { api } from "../../api/client";
import { useLoad } from "../../api/hooks";
import { type Me, type Provider, reload } from "../../shell/identity";
import { href } from "../../shell/route";
import { AdministratorOnly } from "../../shell/TokenPrompt";
import { Field, Form, type Values } from "../../ui/Form";
import { Card, Stat } from "../../ui/Page";
import { Loaded } from "../../ui/States";

interface Config {
  llm_provider: string;
  model: string;
  model_configured: boolean;
}

const NAMES: Record<string, string> = {
  deepseek: "DeepSeek",
  qwen: "通义千问",
  ollama: "Ollama（本机运行）",
  anthropic: "Anthropic",
  openai: "OpenAI",
};

export function ModelCard({ who }: { who: Me }): JSX.Element {
  const config = useLoad((signal) => api<Config>("GET", "api/config", { signal }));
  const [saved, setSaved] = useState(false);
  const save = async (values: Values): Promise<void> => {
    setSaved(false);
    await api("PUT", "api/model", { body: values });
    config.reload();
    await reload();
    setSaved(true);
  };
  const change = (now: Config): JSX.Element => {
    if (who.providers.length === 0) {
      return (
        <p>
          这个部署不能在网页上更改模型。请管理员在部署的参数（SSM Parameter Store）里设置{" "}
          <code>llm_provider</code> 和 <code>api_key</code>，新启动的函数会使用它们。
        </p>
      );
    }
    if (!who.administrator) return <AdministratorOnly what="配置模型" />;
    return <ModelForm providers={who.providers} now={now} save={save} />;
  };
  return (
    <Card title="模型">
      <Loaded from={config}>
        {(now) => (
          <>
            {now.model_configured ? (
              <dl class="settings-model">
                <Stat label="当前服务商">{NAMES[now.llm_provider] ?? now.llm_provider}</Stat>
                <Stat label="当前模型">{now.model}</Stat>
              </dl>
            ) : (
              <p class="notice">还没有配置模型。配置之后就能自由提问，并使用分析师团队。</p>
            )}
            {change(now)}
          </>
        )}
      </Loaded>
      {saved && (
        <p class="notice" role="status">
          <span>测试通过，已保存并生效。</span>
          <a href={href("chat")}>开始对话</a>
        </p>
      )}
    </Card>
  );
}

interface FormProps {
  providers: Provider[];
  now: Config;
  save: (values: Values) => Promise<void>;
}

function ModelForm({ providers, now, save }: FormProps): JSX.Element {
  const [name, setName] = useState(now.model_configured ? now.llm_provider : providers[0]?.name);
  const provider = providers.find((candidate) => candidate.name === name);
  const stays = now.model_configured && name === now.llm_provider;
  const submit = async (values: Values, form: HTMLFormElement): Promise<void> => {
    await save(values);
    for (const input of form.querySelectorAll("input")) input.value = "";
  };
  return (
    <Form verb="测试并保存" action={submit}>
      <Field
        label="服务商"
        hint={
          provider?.serves_mainland_china ? undefined : "这家服务商不接受来自中国大陆和香港的请求。"
        }
      >
        <select
          name="provider"
          value={name}
          onChange={(event) => setName(event.currentTarget.value)}
        >
          {providers.map((option) => (
            <option key={option.name} value={option.name}>
              {NAMES[option.name] ?? option.name}
            </option>
          ))}
        </select>
      </Field>
      {/* What was typed for one provider must not go to the next. */}
      <div class="stack" key={name}>
        <div>
          <Field label="API Key">
            <input
              name="api_key"
              type="password"
              autocomplete="new-password"
              placeholder={stays ? "留空则沿用现有的" : provider?.key_page ? "" : "不需要，可留空"}
            />
          </Field>
          <small>
            只保存在服务器的配置文件里，不会再显示。
            {provider?.key_page && (
              <a href={provider.key_page} target="_blank" rel="noopener noreferrer">
                获取 API Key
              </a>
            )}
          </small>
        </div>
        <Field label="模型名称（可选）">
          <input
            name="model"
            spellcheck={false}
            placeholder={stays ? now.model : provider?.default_model}
          />
        </Field>
        <Field label="接口地址（可选）" hint="使用代理或兼容的网关时填写，并同时填写它的 API Key。">
          <input
            name="base_url"
            type="url"
            placeholder={stays ? "留空则沿用现有的" : "留空则使用官方地址"}
          />
        </Field>
      </div>
    </Form>
  );
}
