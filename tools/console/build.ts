// Bundles the console, and writes its files as the C++ source that the first argument names.

import { readFileSync, writeFileSync } from "node:fs";
import { basename, extname } from "node:path";
import { gzipSync } from "node:zlib";

import { build } from "esbuild";

const contentTypes: Record<string, string> = {
  ".css": "text/css; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".svg": "image/svg+xml",
};

function literal(bytes: Uint8Array): string {
  const plain = (byte: number): boolean => byte >= 32 && byte < 127 && !'"\\?'.includes(String.fromCharCode(byte));
  const letters = Array.from(bytes, (byte) =>
    plain(byte) ? String.fromCharCode(byte) : `\\${byte.toString(8).padStart(3, "0")}`,
  );
  return `{"${letters.join("")}", ${bytes.length}}`;
}

function entry(path: string, type: string, content: Uint8Array): string {
  return `{"${path}", "${type}",\n${literal(content)},\n${literal(gzipSync(content, { level: 9 }))}},\n`;
}

const { outputFiles } = await build({
  entryPoints: ["src/main.tsx", "src/style.css", "src/icon.svg"],
  entryNames: "[name]-[hash]",
  loader: { ".svg": "copy" },
  bundle: true,
  splitting: true,
  minify: true,
  format: "esm",
  target: "es2022",
  outdir: "assets",
  write: false,
});

let page = readFileSync("src/index.html", "utf8");
let table = "";
for (const { path, contents } of outputFiles) {
  const name = basename(path);
  page = page.replace(`"${name.replace(/-\w+\./, ".")}"`, `"/assets/${name}"`);
  table += entry(`/assets/${name}`, contentTypes[extname(name)] ?? "application/octet-stream", contents);
}
table += entry("/", "text/html; charset=utf-8", Buffer.from(page));

writeFileSync(
  process.argv[2] ?? "console_files.cpp",
  `#include "tools/http/console_files.hpp"
static constexpr troupe::ConsoleFile files[] = {\n${table}};
std::span<const troupe::ConsoleFile> troupe::console_files() { return files; }\n`,
);
