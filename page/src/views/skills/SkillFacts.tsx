import type { JSX } from "preact";
import { Problem } from "../../ui/States";
import { GROUPS, inChinese, KINDS, type Skill } from "./skill";

export function SkillName({ skill }: { skill: Skill }): JSX.Element {
  return (
    <div class="row">
      <h3>{skill.name}</h3>
      {skill.kind && <span class="tag">{KINDS[skill.kind]}</span>}
      {skill.origin === "folder" && <span class="tag">来自技能目录</span>}
      {skill.error ? (
        <span class="tag warning">无法加载</span>
      ) : (
        <span class={skill.enabled ? "tag accent" : "tag"}>
          {skill.enabled ? "已启用" : "未启用"}
        </span>
      )}
    </div>
  );
}

/** With `files` it is a preview, which also says what the skill does not use. */
export function SkillFacts({ skill, files }: { skill: Skill; files?: string[] }): JSX.Element {
  const description = skill.kind === "tools" ? GROUPS[skill.name] : skill.description;
  const facts: [string, string[]][] = [
    ["工具", skill.kind === "tools" ? [`${skill.tools.length} 个`] : skill.tools],
    ["访问的网站", skill.hosts],
    ["读取的变量", skill.variables],
    ["脚本", skill.scripts],
    ["文件", files ?? []],
  ];
  return (
    <>
      {description && <p class="lines">{description}</p>}
      <dl class="skills-facts">
        {facts
          .filter(([, items]) => files || items.length > 0)
          .map(([label, items]) => (
            <div key={label}>
              <dt>{label}</dt>
              <dd>{items.join("、") || "未发现"}</dd>
            </div>
          ))}
      </dl>
      {skill.warnings.map((warning) => (
        <p key={warning} class="skills-warning">
          {inChinese(warning)}
        </p>
      ))}
      <Problem text={skill.error ?? undefined} />
    </>
  );
}
