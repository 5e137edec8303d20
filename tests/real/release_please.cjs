// Runs the real release-please on a local git repository, which stands in for GitHub.
// Each line of input is a request in JSON, and each line of output its answer.
const { execFileSync } = require("child_process");
const { createRequire } = require("module");
const { dirname } = require("path").posix;
const readline = require("readline");

const load = createRequire(`${process.argv[2]}/package.json`);
const { Manifest, GitHub, setLogger } = load("./build/src");
const { FileNotFoundError } = load("./build/src/errors");
const { Minimatch } = load("minimatch");
const silent = { trace() {}, debug() {}, info() {}, warn() {}, error() {} };
setLogger(silent);

function localGitHub({ folder, merged, pending }) {
  const git = (...words) => execFileSync("git", words, { cwd: folder, encoding: "utf8" });
  const split = (text, separator) => text.split(separator).filter(Boolean);
  const files = split(git("ls-tree", "-r", "-z", "--name-only", "HEAD"), "\0");
  const below = (prefix) => {
    const start = !prefix || prefix === "." ? "" : `${prefix.replace(/\/$/, "")}/`;
    return files.filter((file) => file.startsWith(start)).map((file) => file.slice(start.length));
  };
  const tags = () =>
    split(git("tag", "--format=%(refname:strip=2) %(objectname) %(*objectname)"), "\n").map((row) => {
      const [name, own, target] = row.split(" ");
      return { name, sha: target || own };
    });

  // Whatever is not replaced here is the real client's, such as buildChangeSet. It has no
  // connection, so a call that would reach GitHub throws.
  return Object.assign(Object.create(GitHub.prototype), {
    repository: { owner: "team", repo: "demo", defaultBranch: "main" },
    logger: silent,
    async getFileContentsOnBranch(path) {
      if (!files.includes(path)) throw new FileNotFoundError(path);
      const text = git("show", `HEAD:${path}`);
      return { parsedContent: text, content: Buffer.from(text).toString("base64"), mode: "100644" };
    },
    async findFilesByFilenameAndRef(name, _ref, prefix) {
      return below(prefix).filter((file) => file.split("/").pop() === name);
    },
    async findFilesByExtensionAndRef(extension, _ref, prefix) {
      return below(prefix).filter((file) => file.endsWith(`.${extension}`));
    },
    async findFilesByGlobAndRef(glob, _ref, prefix) {
      const withFolders = new Set(below(prefix).flatMap((file) => [file, dirname(file)]));
      return [...withFolders].filter((path) => new Minimatch(glob).match(path));
    },
    async *tagIterator() {
      yield* tags();
    },
    async *releaseIterator() {
      for (const { name, sha } of tags()) yield { name, tagName: name, sha, notes: "" };
    },
    async *mergeCommitIterator() {
      const flags = ["--first-parent", "--name-only", "--no-renames", "--format=%x01%H%x02%B%x02"];
      for (const row of split(git("-c", "core.quotePath=false", "log", ...flags), "\x01")) {
        const [sha, message, names] = row.split("\x02");
        const pullRequest = merged.find((pull) => pull.sha === sha);
        yield { sha, message: message.trim(), files: split(names, "\n"), pullRequest };
      }
    },
    async *pullRequestIterator(_branch, state) {
      if (state === "MERGED" && pending) yield pending;
    },
  });
}

async function answer(request) {
  const github = localGitHub(request);
  const manifest = await Manifest.fromManifest(github, "main");
  if (request.pending) {
    const releases = await manifest.buildReleases();
    return releases.map(({ tag, path, sha, notes }) => ({ tag: `${tag}`, path, sha, notes }));
  }
  const pulls = [];
  for (const pull of await manifest.buildPullRequests()) {
    const changes = await github.buildChangeSet(pull.updates, "main");
    const edited = [...changes].filter(([, change]) => change.content !== change.originalContent);
    pulls.push({
      title: `${pull.title}`,
      body: `${pull.body}`,
      branch: pull.headRefName,
      labels: pull.labels,
      files: Object.fromEntries(edited.map(([path, change]) => [path, change.content])),
    });
  }
  return pulls;
}

(async () => {
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const reply = await answer(JSON.parse(line)).then(
      (result) => ({ result }),
      (error) => ({ error: error.stack }),
    );
    console.log(JSON.stringify(reply));
  }
})();
