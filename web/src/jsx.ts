// The build turns JSX into calls to these.
export { Fragment, h } from "preact";
