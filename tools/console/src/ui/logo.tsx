import type { JSX } from "preact";

export function Logo(): JSX.Element {
  return <img class="logo" alt="" src={document.querySelector<HTMLLinkElement>("link[rel=icon]")?.href} />;
}
