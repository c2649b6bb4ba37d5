export const mostLines = 2_000_000;
const mostBytes = 256 << 20;
const longestLine = 4096;
const blockLines = 1000;
const mostUnpacked = 12;
// So far can nested progress bars move up.
const reach = 50;

/* eslint-disable no-control-regex -- a log has them */
const movements = /(\x1f\n|\r?\n|\r|\x1b\[\d*A)/;
const unfinished = /(\r|\x1f|\x1b(\[[\d;]*)?)$/;
const onlyControls = /^(\x1b(\[[\d;]*m|\(B))*$/;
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
  /** How many have come, those too that were drawn over. */
  received = 0;

  readonly #blocks: Blob[] = [];
  readonly #unpacked = new Map<Blob, string[] | null>();
  readonly #open = [""];
  #bytes = 0;
  #row = 0;
  #overwriting = false;
  #held = "";
  // Whether the next text is the first after a line's end.
  #starting = true;
  // By prefix, where each writer was when another interrupted its line.
  readonly #interrupted = new Map<string, { line: number; overwriting: boolean }>();

  constructor(
    readonly prefixed: boolean,
    private readonly onChange: () => void,
  ) {}

  get length(): number {
    return this.#blocks.length * blockLines + this.#open.length - (this.#open.at(-1) === "" ? 1 : 0);
  }

  append(piece: string): void {
    const text = this.#held + piece;
    const halfPrefix = this.prefixed ? /(?<=^|[\r\n])\[[\d/]*\]?$/.exec(text.slice(-24)) : null;
    this.#held = (halfPrefix ?? unfinished.exec(text.slice(-24)))?.[0] ?? "";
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

  get #sealed(): number {
    return this.dropped + this.#blocks.length * blockLines;
  }

  #write(piece: string): void {
    if (piece === "") return;
    const prefix = (this.prefixed && (this.#starting || this.#overwriting) && writerPrefix.exec(piece)?.[0]) || "";
    if (this.#starting) this.#resume(prefix);
    this.#starting = false;
    const text = piece.slice(prefix.length);
    const before = this.#open[this.#row] || prefix;
    // A return that no text follows leaves the line as it is.
    const replaces = this.#overwriting && !onlyControls.test(text);
    const line = (replaces ? (this.prefixed && writerPrefix.exec(before)?.[0]) || "" : before) + text;
    this.#open[this.#row] = line.length > longestLine ? `${line.slice(0, longestLine)}…` : line;
    if (replaces) this.#overwriting = false;
  }

  #resume(prefix: string): void {
    const left = this.#interrupted.get(prefix);
    this.#interrupted.delete(prefix);
    if (!left || left.line - this.#sealed < Math.max(this.#row - reach - this.#interrupted.size, 0)) return;
    this.#row = left.line - this.#sealed;
    this.#overwriting = left.overwriting;
  }

  #move(movement: string): void {
    if (movement === "\x1f\n") {
      const prefix = writerPrefix.exec(this.#open[this.#row] ?? "")?.[0] ?? "";
      this.#interrupted.set(prefix, { line: this.#sealed + this.#row, overwriting: this.#overwriting });
    }
    if (movement.endsWith("\n")) {
      ++this.received;
      this.#starting = true;
      this.#row = this.prefixed ? Math.max(this.#row + 1, this.#open.length - 1) : this.#row + 1;
      this.#overwriting = this.#row < this.#open.length;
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
