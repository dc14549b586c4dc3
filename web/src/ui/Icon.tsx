const PATHS = {
  alert: "M12 8v5m0 3.5v.01M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0",
  back: "m14.5 6-6 6 6 6",
  bell: "M6 16.5V11a6 6 0 0 1 12 0v5.5l1.5 1.5h-15zM10.5 21h3",
  check: "m5 12.5 4.5 4.5L19 7.5",
  checks: "m2 12.5 4.5 4.5L16 7.5M12 16l1 1 9.5-9.5",
  clock: "M12 7.5V12l3 2m6-2a9 9 0 1 1-18 0 9 9 0 0 1 18 0",
  close: "m6.5 6.5 11 11m0-11-11 11",
  down: "m6 9.5 6 6 6-6",
  forward: "m9.5 6 6 6-6 6",
  history: "M4 12a8.2 8.2 0 1 0 2.4-5.8L4 8.5M4 4v4.5h4.5M12.2 8v4.2l2.8 1.8",
  lock: "M8 10.5V8a4 4 0 0 1 8 0v2.5m-10 0h12V20H6z",
  offline: "m4 4 16 16M7.5 9.2A4.5 4.5 0 0 0 7.5 18H17M11 6.1a5.5 5.5 0 0 1 6.4 4.4 3.8 3.8 0 0 1 3.2 5.4",
  pencil: "m4.5 19.5 1-4L16 5l3 3L8.5 18.5z",
  phone: "M9 3h6a2 2 0 0 1 2 2v14a2 2 0 0 1-2 2H9a2 2 0 0 1-2-2V5a2 2 0 0 1 2-2m2 14.5h2",
  plus: "M12 5v14M5 12h14",
  settings:
    "M4 7.5h9m5 0h2m-16 9h2m5 0h9M18 7.5a2.5 2.5 0 1 1-5 0 2.5 2.5 0 0 1 5 0m-7 9a2.5 2.5 0 1 1-5 0 2.5 2.5 0 0 1 5 0",
  share: "M12 14V3M8.5 6.5 12 3l3.5 3.5M8 10H6v11h12V10h-2",
  undo: "M8.5 5 4 9.5 8.5 14M4 9.5h11a4.75 4.75 0 0 1 0 9.5h-4",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

export function IconButton({ name, label, onClick }: { name: IconName; label: string; onClick(): void }) {
  return (
    <button type="button" class="icon-button" aria-label={label} title={label} onClick={onClick}>
      <Icon name={name} />
    </button>
  );
}

/** A question mark whose dot is the pager's light. */
export function Logo() {
  return (
    <svg class="logo" viewBox="0 0 64 64" aria-hidden="true">
      <rect width="64" height="64" rx="15" />
      <path d="M23.5 24.5a8.5 8.5 0 1 1 12.6 7.45C33.6 33.3 32 34.4 32 37" />
      <circle cx="32" cy="47" r="4" />
    </svg>
  );
}
