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

export interface Answering {
  question: Question;
  draft: Draft;
  armed: boolean;
  edit(change: Partial<Draft>): void;
  decide(verdict: Decision["verdict"], value?: string): void;
}

const MODIFIER = apple ? "⌘" : "Ctrl";

function answerButton({ question, draft, armed, decide }: Answering, verdict: Decision["verdict"], value = "") {
  return {
    type: "button",
    "aria-disabled": !armed || !fits(question, { verdict, value, note: draft.note }),
    onClick: () => decide(verdict, value),
  } as const;
}

/** They scroll with the question, so that twenty long ones never crowd it out. */
export function Options(answering: Answering) {
  const list = useRef<HTMLDivElement>(null);
  useWindowEvent("keydown", (event) => {
    if (isTyping(event) || event.ctrlKey || event.metaKey || event.altKey || !/^[1-9]$/.test(event.key)) return;
    list.current?.querySelectorAll("button")[Number(event.key) - 1]?.focus();
  });
  return (
    <div class="options" ref={list}>
      {answering.question.options.map((option, index) => (
        <button key={option} class="option" {...answerButton(answering, "choice", option)}>
          <span>
            <Text>{option}</Text>
          </span>
          {index < 9 && <Key name={`${index + 1}`} />}
        </button>
      ))}
    </div>
  );
}

export function Actions(answering: Answering) {
  const { question, draft, edit, decide } = answering;
  const { kind } = question;
  const [noteTaps, setNoteTaps] = useState(0);
  const [hadNote] = useState(draft.note !== "");
  const [verdict, value] = kind === "text" ? (["text", draft.reply] as const) : (["approve", ""] as const);

  // No lone key answers: stray typing, meant for another window, must never approve.
  useWindowEvent("keydown", (event) => {
    if (!(event.ctrlKey || event.metaKey) || event.repeat || event.isComposing) return;
    if (event.key === "Enter") decide(verdict, value);
    else if (event.key === "Backspace" && !isTyping(event)) decide("decline");
    else return;
    event.preventDefault();
  });

  return (
    <div class="actions">
      {kind === "text" && (
        <Field
          label="Reply"
          placeholder={question.placeholder || "Your reply"}
          value={draft.reply}
          limit={question.max_len}
          onInput={(reply) => edit({ reply })}
        />
      )}
      {(hadNote || noteTaps > 0) && (
        <Field
          label="Note"
          placeholder="A note to go with your answer"
          value={draft.note}
          limit={MAX_NOTE}
          focusRequests={noteTaps}
          onInput={(note) => edit({ note })}
        />
      )}
      <div class="buttons">
        <button type="button" class="button note" aria-label="Add a note" onClick={() => setNoteTaps(noteTaps + 1)}>
          <Icon name="pencil" />
          Note
        </button>
        <button class="button" {...answerButton(answering, "decline")}>
          Decline
          <Key name={`${MODIFIER} ⌫`} />
        </button>
        {kind !== "choice" && (
          <button class="button yes" {...answerButton(answering, verdict, value)}>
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
