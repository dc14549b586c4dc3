/** The drawings are in pages/app.html. */
export type IconName =
  | "alert"
  | "back"
  | "bell"
  | "check"
  | "checks"
  | "clock"
  | "close"
  | "down"
  | "forward"
  | "history"
  | "lock"
  | "offline"
  | "pencil"
  | "phone"
  | "plus"
  | "settings"
  | "share"
  | "undo";

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <use href={`#icon-${name}`} />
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
