import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Form } from "./Form";
import { IconButton } from "./Icon";

interface Props {
  title: string;
  onClose: () => void;
  wide?: boolean;
  children: ComponentChildren;
}

/** Open for as long as it is rendered. The browser traps the focus and gives it back. */
export function Dialog({ title, onClose, wide, children }: Props): JSX.Element {
  const element = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = element.current;
    dialog?.showModal();
    // Not a search field: a phone's keyboard would cover the list below it.
    dialog?.querySelector<HTMLElement>("input:not([type=search]), textarea, select")?.focus();
    return () => dialog?.close();
  }, []);
  // Being removed closes it too, and that event comes later, when its owner has moved on.
  const closed = (event: Event): void => {
    if ((event.currentTarget as Node).isConnected) onClose();
  };
  return (
    <dialog ref={element} class={wide ? "wide" : undefined} aria-label={title} onClose={closed}>
      <header class="heading">
        <h2>{title}</h2>
        <IconButton icon="close" label="关闭" onClick={onClose} />
      </header>
      {children}
    </dialog>
  );
}

interface ConfirmProps extends Props {
  /** The word on the button, such as 删除. */
  verb: string;
  action: () => Promise<unknown>;
}

/** Asks before something that cannot be taken back, and closes once it is done. */
export function Confirm({ verb, action, children, ...dialog }: ConfirmProps): JSX.Element {
  return (
    <Dialog {...dialog}>
      <Form
        verb={verb}
        danger
        onCancel={dialog.onClose}
        action={() => action().then(dialog.onClose)}
      >
        {children}
      </Form>
    </Dialog>
  );
}
