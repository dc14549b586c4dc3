import { shouldInstallFirst } from "../platform/browser";
import type { PushState } from "../platform/push";
import type { Machine } from "../store/machine";
import type { AppProps } from "./App";
import { Icon } from "./Icon";
import { Text } from "./Text";

const WAKE_URL = "To be woken another way, pair with “askahuman pair --wake-url URL”.";

const STATES: Record<PushState, [string, string]> = {
  on: ["On", "A buzz says only how many questions wait, never what they are."],
  off: ["Off", "You see questions only while the app is open."],
  starting: ["Checking…", ""],
  blocked: ["Blocked", "Allow notifications for this app in the device’s settings. On an iPhone, add the app again."],
  unsupported: ["Not available", `This browser has no Web Push. ${WAKE_URL}`],
};

function whyUnsupported(lasting: boolean): string | undefined {
  if (shouldInstallFirst) return "Add the app to your Home Screen, open it there, and pair again.";
  if (!isSecureContext) return `They need an https address that this device trusts. ${WAKE_URL}`;
  return lasting ? undefined : `They need storage, which this page does not have. ${WAKE_URL}`;
}

function lastPush({ pushStatus, pushTest, offline }: Machine, endpoint?: string): string | undefined {
  if (pushTest && pushStatus?.test !== pushTest) return offline ? "offline; it will buzz when it is back" : "asking…";
  if (pushStatus?.state === "ok") return pushTest && "the push service took the buzz";
  if (!pushStatus) return undefined;
  if (pushStatus.endpoint === endpoint) return `the last buzz failed. ${pushStatus.detail}`;
  return pushTest && "the subscription had lapsed and is now renewed. Test again";
}

export function Notifications({ store, push, lasting }: AppProps) {
  const { state } = push;
  const [title, explanation] = STATES[state];
  const test = () => {
    for (const machine of store.machines) machine.testPush();
  };
  return (
    <div class="panel">
      <div class="setting">
        <Icon name="bell" />
        <p>
          <b>{title}</b>
          <small>{(state === "unsupported" && whyUnsupported(lasting)) || explanation}</small>
        </p>
      </div>
      {state === "off" && (
        <button type="button" class="button primary" onClick={() => push.turnOn()}>
          Turn on notifications
        </button>
      )}
      {state === "off" && push.problem && (
        <p class="error" role="alert">
          The browser refused: {push.problem}
        </p>
      )}
      {state === "on" && (
        <>
          <div class="buttons">
            <button type="button" class="button" onClick={() => push.turnOff()}>
              Turn off
            </button>
            <button type="button" class="button primary" onClick={test}>
              Test buzz
            </button>
          </div>
          <div role="status" class="results">
            {store.machines.map((machine) => {
              const result = lastPush(machine, store.device.push?.endpoint);
              return (
                result && (
                  <p class="hint" key={machine.id}>
                    <Text>{machine.name}</Text>: <Text>{result}</Text>
                  </p>
                )
              );
            })}
          </div>
        </>
      )}
    </div>
  );
}
