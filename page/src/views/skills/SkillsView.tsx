import "./skills.css";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { api, path } from "../../api/client";
import { useLoad } from "../../api/hooks";
import { me } from "../../shell/identity";
import { AdministratorOnly } from "../../shell/TokenPrompt";
import { Confirm } from "../../ui/Dialog";
import { Icon, IconButton } from "../../ui/Icon";
import { Card, Page } from "../../ui/Page";
import { Empty, Loaded } from "../../ui/States";
import { Install } from "./Install";
import { SkillFacts, SkillName } from "./SkillFacts";
import type { Skill } from "./skill";

const PURPOSE = "技能为助手添加新的做法和工具，安装后对所有用户生效。";

export function SkillsView(): JSX.Element {
  if (me.value.value?.administrator) return <Library />;
  return (
    <Page title="技能">
      <Loaded from={me.value}>
        {() => (
          <Card title="由管理员管理">
            <p class="muted">{PURPOSE}</p>
            <AdministratorOnly what="查看、安装和移除技能" />
          </Card>
        )}
      </Loaded>
    </Page>
  );
}

function Library(): JSX.Element {
  const skills = useLoad((signal) => api<Skill[]>("GET", "api/skills", { signal }));
  const [installing, setInstalling] = useState(false);
  const [removing, setRemoving] = useState<Skill>();
  const install = (
    <button type="button" class="primary" onClick={() => setInstalling(true)}>
      <Icon name="plus" />
      安装技能
    </button>
  );
  const installed = (): void => {
    setInstalling(false);
    skills.reload();
  };
  const list = (shown: Skill[]): JSX.Element => (
    <ul class="skills-list">
      {shown.map((skill) => (
        <li key={`${skill.origin} ${skill.kind} ${skill.name}`}>
          <div class="heading">
            <SkillName skill={skill} />
            {skill.origin !== "built_in" && (
              <IconButton
                icon="trash"
                label={`移除 ${skill.name}`}
                onClick={() => setRemoving(skill)}
              />
            )}
          </div>
          <SkillFacts skill={skill} />
        </li>
      ))}
    </ul>
  );
  return (
    <Page title="技能" actions={install}>
      <Loaded from={skills}>
        {(all) => {
          const own = all.filter((skill) => skill.origin !== "built_in");
          return (
            <>
              <Card title="已安装">
                {own.length > 0 ? list(own) : <Empty title="还没有安装技能">{PURPOSE}</Empty>}
              </Card>
              <Card title="内置" actions={<small>在设置项 enabled_skills 里启用或停用</small>}>
                {list(all.filter((skill) => skill.origin === "built_in"))}
              </Card>
            </>
          );
        }}
      </Loaded>
      {installing && <Install onClose={() => setInstalling(false)} onInstalled={installed} />}
      {removing && (
        <Confirm
          title="移除技能"
          verb="移除"
          action={() => api("DELETE", path`api/skills/${removing.name}`).then(skills.reload)}
          onClose={() => setRemoving(undefined)}
        >
          <p>
            移除后，所有用户都不能再使用“{removing.name}”。
            {removing.origin === "folder" && "它在服务器技能目录里的文件会被删除，无法恢复。"}
          </p>
        </Confirm>
      )}
    </Page>
  );
}
