import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Question } from "../protocol/messages";
import type { Ask } from "../store/queue";
import { useNow } from "./hooks";
import { Icon } from "./Icon";
import { diffRuns } from "./segments";
import { Text } from "./Text";
import { countdown, plural, span } from "./words";

const COLOURED = ["cash", "deploy", "data", "access"];

/** All that the agent said, in one scrolling column that shows when there is more of it. */
export function CardBody({ ask: { question, machine }, children }: { ask: Ask; children: ComponentChildren }) {
  const { category, title, summary, caller, detail } = question;
  const scroller = useRef<HTMLDivElement>(null);
  const [more, setMore] = useState(false);
  const measure = () => {
    const box = scroller.current;
    if (box) setMore(box.scrollHeight - box.scrollTop - box.clientHeight > 16);
  };
  useLayoutEffect(() => {
    const observer = new ResizeObserver(measure);
    if (scroller.current) observer.observe(scroller.current);
    return () => observer.disconnect();
  }, []);
  const details = useMemo(() => detail && <Detail detail={detail} />, [detail]);

  return (
    <div class="card-body">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it */}
      <div class="card-scroll" ref={scroller} onScroll={measure} tabIndex={0}>
        <div class="card-top">
          <span class={`badge ${COLOURED.find((name) => name === category.toLowerCase()) ?? "other"}`}>
            <Text>{category || "Other"}</Text>
          </span>
          <Times question={question} />
        </div>
        <h2 id="title" class={title.length > 80 ? "long" : ""}>
          <Text>{title}</Text>
        </h2>
        <p class="asker">
          <Text>{caller}</Text> · <Text>{machine.name}</Text>
          {machine.offline && " · offline"}
        </p>
        {summary !== title && (
          <p class="summary">
            <Text>{summary}</Text>
          </p>
        )}
        {details}
        {children}
      </div>
      {more && (
        <span class="more" aria-hidden="true">
          More below <Icon name="down" />
        </span>
      )}
    </div>
  );
}

function Times({ question }: { question: Question }) {
  const now = useNow();
  const left = question.expires_at - now;
  return (
    <span class="times">
      <span>Waiting {span(now - question.asked_at)}</span>
      {question.expires_at > 0 && (
        <span role="timer" class={left < 60_000 ? "timer urgent" : "timer"}>
          <Icon name="clock" />
          {countdown(left)}
        </span>
      )}
    </span>
  );
}

function Detail({ detail }: { detail: string }) {
  return (
    <figure class="detail">
      <figcaption>Detail · {plural(detail.replace(/\n$/, "").split("\n").length, "line")}</figcaption>
      <pre>
        {diffRuns(detail).map(({ kind, text }) => (
          <span class={kind}>
            <Text code>{text}</Text>
          </span>
        ))}
      </pre>
    </figure>
  );
}
