import type { JSX } from "preact";
import { token, tokenRefused } from "../api/client";
import { Dialog } from "../ui/Dialog";
import { Field, Form } from "../ui/Form";
import { offeredToken, signIn, signOut } from "./identity";

/** Opens over the view, which keeps what was typed in it. */
export function TokenPrompt(): JSX.Element | null {
  const offered = offeredToken.value;
  if (!tokenRefused.value && !offered) return null;
  const close = (): void => {
    offeredToken.value = "";
    tokenRefused.value = false;
  };
  const why = token.value ? "原来的令牌已失效，请输入新的。" : "这个服务需要令牌才能使用。";
  return (
    <Dialog title="输入访问令牌" onClose={close}>
      <p>{offered ? "这个链接带有一个令牌。请只在信任链接的来源时使用它。" : why}</p>
      <TokenForm label="访问令牌" hint="管理员使用 web_auth_token；其他用户请向管理员索取。" />
      {token.value && !offered && (
        <button type="button" class="quiet small" onClick={signOut}>
          清除原来的令牌并退出
        </button>
      )}
    </Dialog>
  );
}

function TokenForm({ label, hint }: { label: string; hint: string }): JSX.Element {
  const submit = async (given = ""): Promise<void> => {
    await signIn(given);
    offeredToken.value = "";
  };
  return (
    <Form verb="登录" action={(values) => submit(values.token)}>
      <Field label={label} hint={hint}>
        <input
          name="token"
          type="password"
          autocomplete="off"
          required
          defaultValue={offeredToken.value}
        />
      </Field>
    </Form>
  );
}

/** Stands in for what only the administrator may do. */
export function AdministratorOnly({ what }: { what: string }): JSX.Element {
  return (
    <>
      <p>
        只有管理员可以{what}。如果 XClaw 是你启动的，请打开 <code>xclaw start</code>{" "}
        在终端里显示的链接，或在下面填写令牌。
      </p>
      <TokenForm
        label="管理员令牌"
        hint="即 web_auth_token；没有设置它时，令牌在数据目录（默认 xclaw.data）的 admin_token 文件里。"
      />
    </>
  );
}
