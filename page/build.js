// Bundles src into dist. That folder is committed, so that building the product needs no Node.

import { existsSync } from "node:fs";
import { copyFile, readdir, readFile, writeFile } from "node:fs/promises";
import { build } from "esbuild";

// CI names another folder, to compare it with the committed one.
const outdir = process.argv[2] ?? "dist";

const { metafile } = await build({
  entryPoints: { app: "src/main.tsx" },
  outdir,
  bundle: true,
  minify: true,
  charset: "utf8",
  target: ["chrome100", "safari15.4", "firefox100"],
  legalComments: "none",
  banner: { js: "/* Generated from page/src. The libraries' licences are in licences.txt. */" },
  metafile: true,
  logLevel: "warning",
});

for (const file of await readdir("src/static")) {
  await copyFile(`src/static/${file}`, `${outdir}/${file}`);
}

/** @type {(name: string) => Promise<string>} */
const licenceOf = async (name) => {
  const folder = `node_modules/${name}`;
  const { version } = JSON.parse(await readFile(`${folder}/package.json`, "utf8"));
  const files = (await readdir(folder)).filter((file) => /^(licen[cs]e|notice)/i.test(file)).sort();
  const texts = await Promise.all(files.map((file) => readFile(`${folder}/${file}`, "utf8")));
  // What a package leaves out of its own files is kept here.
  if (!files.length || existsSync(`licences/${name}.txt`)) {
    texts.unshift(await readFile(`licences/${name}.txt`, "utf8"));
  }
  const text = texts.join("\n");
  return `======== ${name} ${version}\n\n${text.trim()}\n`;
};

const bundled = Object.keys(metafile.inputs).flatMap(
  (path) => /node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path)?.[1] ?? [],
);
const licences = await Promise.all([...new Set(bundled)].sort().map(licenceOf));
await writeFile(`${outdir}/licences.txt`, licences.join("\n"));
