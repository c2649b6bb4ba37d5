import { post, type Schema } from "../lib/api";
import { ask, attempt, given } from "../ui/dialog";
import type { Command } from "../ui/menu";

/** For an administrator. */
export function nodeCommands({ name, status }: Schema["Node"]): Command[] {
  const set = (cordon: Schema["Cordon"]): Promise<unknown> => post("/nodes/{name}/cordon", { name }, cordon);
  const cordon = (): void =>
    ask({
      title: `Cordon ${name}?`,
      body: "It takes no new work. What runs there runs on.",
      confirm: "Cordon",
      act: () => set({ closed: true }),
    });
  const drain = (): void =>
    ask({
      title: `Drain ${name}?`,
      body: "It takes no new work, and is shown as draining until its tasks have ended.",
      fields: {
        deadline: { label: "Evict what still runs after", placeholder: "never", hint: "Such as 30m, or 0s for now." },
      },
      confirm: "Drain",
      danger: true,
      act: (values) => set({ closed: true, drain: true, ...given(values) }),
    });
  const open = (): void => attempt(`${name} was not opened`, set({ closed: false }));
  return [
    ...(status === "Ready" ? [] : [{ label: "Uncordon", run: open }]),
    ...(status === "Cordoned" ? [] : [{ label: "Cordon", run: cordon }]),
    { label: "Drain", run: drain, danger: true },
  ];
}
