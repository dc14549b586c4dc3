const at = (id) => document.getElementById(id);

async function refresh() {
  const view = await (await fetch("status")).json();
  at("waiting").hidden = view.state !== "waiting";
  for (const id of ["message", "app", "about", "code"]) {
    if (at(id).textContent !== view[id]) at(id).textContent = view[id];
  }
  at("app").href = view.app;
  if (view.qr) at("qr").src = view.qr;
  if (view.state === "starting" || view.state === "waiting") setTimeout(refresh, 500);
}
refresh();
