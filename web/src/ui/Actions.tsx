import { useRef, useState } from "preact/hooks";
import { apple } from "../platform/browser";
import { type Decision, fits } from "../protocol/answers";
import type { Question } from "../protocol/messages";
import { MAX_NOTE } from "../protocol/text";
import type { Draft } from "../store/drafts";
import { Field } from "./Field";
import { isTyping, useWindowEvent } from "./hooks";
import { Icon } from "./Icon";
import { Text } from "./Text";

interface Props {
  question: Question;
  draft: Draft;
  armed: boolean;
  edit(change: Partial<Draft>): void;
  decide(verdict: Decision["verdict"], value?: string): void;
}

const MODIFIER = apple ? "⌘" : "Ctrl";

export function Actions({ question, draft, armed, edit, decide }: Props) {
  const { kind, options } = question;
  const [noting, setNoting] = useState(false);
  const choices = useRef<HTMLDivElement>(null);
  const affirm = () => (kind === "text" ? decide("text", draft.reply) : decide("approve"));

  // No lone key answers: stray typing, meant for another window, must never approve.
  useWindowEvent("keydown", (event) => {
    if (event.repeat || event.isComposing || event.altKey) return;
    const chord = event.ctrlKey || event.metaKey;
    if (chord && event.key === "Enter") affirm();
    else if (isTyping(event)) return;
    else if (chord && event.key === "Backspace") decide("decline");
    else if (!chord && /^[1-9]$/.test(event.key)) choices.current?.querySelectorAll("button")[+event.key - 1]?.focus();
    else return;
    event.preventDefault();
  });

  const button = (verdict: Decision["verdict"], value = "") =>
    ({
      type: "button",
      "aria-disabled": !armed || !fits(question, { verdict, value, note: draft.note }),
      onClick: () => decide(verdict, value),
    }) as const;

  return (
    <div class={armed ? "actions" : "actions unarmed"}>
      {kind === "choice" && (
        <div class="options" ref={choices}>
          {options.map((option, index) => (
            <button key={option} class="option" {...button("choice", option)}>
              <span dir="auto">
                <Text>{option}</Text>
              </span>
              {index < 9 && <Key name={`${index + 1}`} />}
            </button>
          ))}
        </div>
      )}
      {kind === "text" && (
        <Field
          label="Reply"
          placeholder={question.placeholder || "Your reply"}
          value={draft.reply}
          limit={question.max_len}
          onInput={(reply) => edit({ reply })}
        />
      )}
      {noting || draft.note ? (
        <Field
          label="Note"
          placeholder="A note to go with your answer"
          value={draft.note}
          limit={MAX_NOTE}
          focus={noting}
          onInput={(note) => {
            setNoting(true);
            edit({ note });
          }}
        />
      ) : (
        <button type="button" class="quiet add-note" onClick={() => setNoting(true)}>
          <Icon name="pencil" />
          Add a note
        </button>
      )}
      <div class="buttons">
        <button class="button" {...button("decline")}>
          Decline
          <Key name={`${MODIFIER} ⌫`} />
        </button>
        {kind !== "choice" && (
          <button class="button yes" {...(kind === "text" ? button("text", draft.reply) : button("approve"))}>
            {kind === "text" ? "Send" : "Approve"}
            <Key name={`${MODIFIER} ↵`} />
          </button>
        )}
      </div>
    </div>
  );
}

function Key({ name }: { name: string }) {
  return <span class="key" aria-hidden="true" data-key={name} />;
}
