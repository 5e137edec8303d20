// Reads [message, description] pairs as JSON, and prints what release-please finds in each commit.
const { parseConventionalCommits } = require(`${process.argv[2]}/build/src/commit`);

const silent = { debug() {} };
const found = JSON.parse(require("fs").readFileSync(0, "utf8")).map(([message, body]) =>
  parseConventionalCommits([{ sha: "0", message, pullRequest: { body } }], silent).map((commit) => ({
    subject: commit.bareMessage,
    breaks: commit.breaking,
    setsVersion: commit.notes.some((note) => note.title === "RELEASE AS"),
  })),
);
console.log(JSON.stringify(found));
