const at = (id) => document.getElementById(id);
const ways = document.querySelectorAll("[data-way]");
const HEADLINES = {
  starting: "Getting ready",
  waiting: "Waiting for your device",
  paired: "All set",
  failed: "Not paired",
  over: "This pairing is over",
  gone: "The agent has stopped",
};
const AGAIN = "Ask your agent to start pairing again, or run “askahuman pair”.";
let refusal = "";

// Only on a change, so that a selection survives and a screen reader is told once.
function say(id, text = "") {
  if (at(id).textContent !== text) at(id).textContent = text;
}

function show(view) {
  const waiting = view.state === "waiting";
  const next = { paired: "You can close this page.", failed: "Pick a way above to try again." }[view.state];
  at("card").dataset.state = view.state;
  at("choosing").hidden = !view.way || view.state === "paired";
  at("waiting").hidden = !waiting;
  at("trust").hidden = !view.trust;
  at("qr").hidden = view.here;
  const pressed = at("relay").hidden ? view.state !== "failed" && view.way : "relay";
  for (const button of ways) button.setAttribute("aria-pressed", button.dataset.way === pressed);
  say("headline", HEADLINES[view.state]);
  say("message", waiting ? "" : [view.message, next].join(" ").trim());
  say("why", waiting ? view.message : "");
  say("problem", refusal || view.problem);
  say("open", view.here ? "Open the app" : "Open the app on your phone");
  say("app", view.app);
  say("about", view.here ? "It works on this computer only. For a phone, pick another way above." : view.about);
  say("code", view.code);
  say("trust-url", view.trust?.url);
  say("fingerprint", view.trust?.fingerprint);
  if (waiting && at("qr").src !== view.qr) [at("app").href, at("qr").src] = [view.app, view.qr];
}

async function refresh() {
  let view;
  try {
    const response = await fetch("status");
    view = response.ok ? await response.json() : { state: "over", message: AGAIN };
  } catch {
    view = { state: "gone", message: AGAIN };
  }
  show(view);
  return view.state;
}

async function choose(choice) {
  const response = await fetch("way", { method: "POST", body: JSON.stringify(choice) }).catch(() => null);
  refusal = response && !response.ok ? await response.text() : "";
  if (!refusal) at("relay").hidden = true;
  await refresh();
}

for (const button of ways) {
  button.addEventListener("click", () => {
    const { way } = button.dataset;
    if (way !== "relay") return choose({ way });
    at("relay").hidden = false;
    at("relay").elements.relay.focus();
    return refresh();
  });
}
at("relay").addEventListener("submit", (event) => {
  event.preventDefault();
  choose({ way: "relay", ...Object.fromEntries(new FormData(event.target)) });
});

// "gone" is asked again: the browser also drops requests when the computer sleeps or changes network.
while (!["paired", "over"].includes(await refresh())) await new Promise((done) => setTimeout(done, 400));
