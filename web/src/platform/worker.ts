import { appUrl, inView } from "./browser";

/** Resolves to nothing where service workers are missing or forbidden. */
export async function registerWorker(): Promise<ServiceWorkerRegistration | undefined> {
  try {
    await navigator.serviceWorker.register("sw.js", { scope: appUrl });
  } catch {
    // Offline, registering can fail though the worker from an earlier visit is serving this page.
    if (!navigator.serviceWorker?.controller) return undefined;
  }
  navigator.serviceWorker.onmessage = () => {
    location.hash = "";
  };
  return navigator.serviceWorker.ready;
}

/** A new version takes over only while nobody is looking and a reload would disturb nothing. */
export function followUpdates(registration: ServiceWorkerRegistration, idle: () => boolean): void {
  let controlled = navigator.serviceWorker.controller !== null;
  let outdated = false;
  navigator.serviceWorker.addEventListener("controllerchange", () => {
    outdated = controlled;
    controlled = true;
  });
  document.addEventListener("visibilitychange", () => {
    if (inView()) registration.update().catch(() => {});
    else if (outdated && idle()) location.reload();
  });
}
