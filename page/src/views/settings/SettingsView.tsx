import "./settings.css";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { token } from "../../api/client";
import { type Me, me, signOut } from "../../shell/identity";
import { Confirm } from "../../ui/Dialog";
import { Card, Page } from "../../ui/Page";
import { Loaded } from "../../ui/States";
import { ModelCard } from "./ModelCard";

export function SettingsView(): JSX.Element {
  return (
    <div class="settings">
      <Page title="设置">
        <Loaded from={me.value}>
          {(who) => (
            <>
              <ModelCard who={who} />
              <Account who={who} />
            </>
          )}
        </Loaded>
        <Card title="关于">
          <p class="muted">
            XClaw
            不会下单。行情来自公开渠道，可能延迟或有误；模型的回答也可能出错。所有内容仅供参考，不构成投资建议。
          </p>
          <p class="settings-links">
            <a href="docs" target="_blank" rel="noopener">
              接口文档
            </a>
            <a href="licences.txt" target="_blank" rel="noopener">
              开源许可
            </a>
            <a href="https://www.tradingview.com/" target="_blank" rel="noopener noreferrer">
              图表库来自 TradingView
            </a>
          </p>
        </Card>
      </Page>
    </div>
  );
}

function Account({ who }: { who: Me }): JSX.Element {
  const [leaving, setLeaving] = useState(false);
  const leave = token.value && (
    <button type="button" onClick={() => setLeaving(true)}>
      退出登录
    </button>
  );
  return (
    <Card title="账户" actions={leave}>
      <p>
        <span class="tag accent">{who.administrator ? "管理员" : "普通用户"}</span>{" "}
        {token.value ? "令牌保存在这个浏览器里。" : "没有使用令牌。"}
      </p>
      {leaving && (
        <Confirm
          title="退出登录"
          verb="退出"
          action={async () => signOut()}
          onClose={() => setLeaving(false)}
        >
          <p>将清除这个浏览器里的令牌和草稿。服务器上的数据不受影响。</p>
        </Confirm>
      )}
    </Card>
  );
}
