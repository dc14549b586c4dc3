import { useState } from "preact/hooks";

interface Props {
  label: string;
  warning: string;
  confirm: string;
  act(): void;
}

/** A button for something that cannot be undone. */
export function Confirm({ label, warning, confirm, act }: Props) {
  const [asking, setAsking] = useState(false);
  return (
    <div class="confirm">
      <button type="button" class={asking ? "quiet" : "quiet danger"} onClick={() => setAsking(!asking)}>
        {asking ? "Cancel" : label}
      </button>
      {asking && (
        <>
          <p class="hint" role="alert">
            {warning}
          </p>
          <button
            type="button"
            class="button danger"
            onClick={() => {
              setAsking(false);
              act();
            }}
          >
            {confirm}
          </button>
        </>
      )}
    </div>
  );
}
