export const mostLines = 2_000_000;
const mostBytes = 256 << 20;
const longestLine = 4096;
const blockLines = 1000;
const mostUnpacked = 12;
// So far can nested progress bars move up.
const reach = 50;

/* eslint-disable no-control-regex -- a log has them */
const movements = /(\r?\n|\r|\x1b\[\d*A)/;
const unfinished = /(\r|\x1b(\[\d{0,4})?)$/;
/* eslint-enable no-control-regex */

/** What starts a line in the log of several replicas or attempts. */
export const writerPrefix = /^\[\d+(\/\d+)?\] /;

/**
 * A log's lines as a terminal would leave them. Full blocks become Blobs, which the browser keeps outside the page's
 * memory, and only those in view are unpacked.
 */
export class LogBuffer {
  /** The lines at the start that have made room for later ones. */
  dropped = 0;

  readonly #blocks: Blob[] = [];
  readonly #unpacked = new Map<Blob, string[] | null>();
  readonly #open = [""];
  #bytes = 0;
  #row = 0;
  #overwriting = false;
  #held = "";

  constructor(
    readonly prefixed: boolean,
    private readonly onChange: () => void,
  ) {}

  get length(): number {
    return this.#blocks.length * blockLines + this.#open.length - (this.#open.at(-1) === "" ? 1 : 0);
  }

  append(piece: string): void {
    const text = this.#held + piece;
    this.#held = unfinished.exec(text.slice(-8))?.[0] ?? "";
    const parts = text.slice(0, text.length - this.#held.length).split(movements);
    parts.forEach((part, index) => (index % 2 ? this.#move(part) : this.#write(part)));
    this.onChange();
  }

  /** Undefined until its block has been unpacked. */
  line(index: number): string | undefined {
    const block = this.#blocks[Math.floor(index / blockLines)];
    if (!block) return this.#open[index - this.#blocks.length * blockLines];
    if (!this.#unpacked.has(block)) {
      this.#keep(block, null);
      void block.text().then((text) => {
        if (this.#unpacked.has(block)) this.#unpacked.set(block, text.split("\n"));
        this.onChange();
      });
    }
    return this.#unpacked.get(block)?.[index % blockLines];
  }

  #keep(block: Blob, lines: string[] | null): void {
    this.#unpacked.set(block, lines);
    const [oldest] = this.#unpacked.keys();
    if (oldest && this.#unpacked.size > mostUnpacked) this.#unpacked.delete(oldest);
  }

  #write(text: string): void {
    // A return that nothing follows leaves the line as it is.
    if (text === "" || (this.#overwriting && this.prefixed && text.replace(writerPrefix, "") === "")) return;
    const line = (this.#overwriting ? "" : (this.#open[this.#row] ?? "")) + text;
    this.#open[this.#row] = line.length > longestLine ? `${line.slice(0, longestLine)}…` : line;
    this.#overwriting = false;
  }

  #move(movement: string): void {
    if (movement.endsWith("\n")) {
      this.#overwriting = ++this.#row < this.#open.length;
      if (!this.#overwriting) this.#open.push("");
      if (this.#row > blockLines + reach) this.#seal();
    } else if (movement === "\r") {
      this.#overwriting = true;
    } else if (!this.prefixed) {
      // Among several replicas, the line above may be another's.
      this.#row = Math.max(this.#row - (Number(movement.slice(2, -1)) || 1), 0);
      this.#overwriting = true;
    }
  }

  #seal(): void {
    const block = new Blob([this.#open.splice(0, blockLines).join("\n")]);
    this.#row -= blockLines;
    this.#blocks.push(block);
    this.#bytes += block.size;
    while (this.#bytes > mostBytes || this.#blocks.length * blockLines > mostLines) {
      this.#bytes -= this.#blocks.shift()?.size ?? 0;
      this.dropped += blockLines;
    }
  }
}
