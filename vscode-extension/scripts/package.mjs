// Packs the bundle, a wheel of this repository and the licences into probemark.vsix.
import { createVSIX } from "@vscode/vsce";
import { execFileSync } from "node:child_process";
import { copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import process from "node:process";

function licencesOfBundledPackages() {
  const inputs = Object.keys(JSON.parse(readFileSync("out/bundle.json", "utf8")).inputs);
  const folders = new Set(inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []));
  return [...folders].map((folder) => {
    const licence = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
    return `== ${folder.split("node_modules/").at(-1)}\n\n${readFileSync(`${folder}/${licence}`, "utf8")}`;
  });
}

rmSync("dist/wheel", { recursive: true, force: true });
execFileSync("python3", ["-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", "dist/wheel", ".."], {
  stdio: "inherit",
  env: { ...process.env, PROBEMARK_BUILD_FOR_ANY_MACHINE: "1" },
});
copyFileSync("../LICENSE", "LICENSE");
writeFileSync("dist/third-party-licences.txt", licencesOfBundledPackages().join("\n\n"));
await createVSIX({ packagePath: "probemark.vsix", dependencies: false, allowMissingRepository: true });
